# main returns and is not global, but mipsy has no floats: this is SPIM's, so the status is 0.
	.data
side:	.float	2.5
	.text
main:	lwc1	$f2, side
	mul.s	$f12, $f2, $f2
	li	$v0, 2
	syscall
	jr	$ra

#> output: 6.25000000
