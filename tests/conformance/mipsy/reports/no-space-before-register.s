# mipsy ends a mnemonic at a dollar sign.
main:	li	$t0, 40
	li	$t1, 2
	srlv$a0, $t0, $t1
	li	$v0, 1
	syscall
	li	$v0, 0
	jr	$ra

#> options: --dialect mipsy
#> output: 10
