# This reads as sixteen zeros, but `.space` takes one number.
	.data
first:	.space	0:16
last:	.word	1
	.text
main:	la	$a0, last
	la	$t0, first
	sub	$a0, $a0, $t0
	li	$v0, 1
	syscall
	li	$v0, 10
	syscall

#> options: --dialect mipsy
#> rejected: `.space bytes`
