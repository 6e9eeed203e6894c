# A student's compiler leaves $fp at 0 in main, and MARS has memory just below that.
main:	li	$t0, 9
	sw	$t0, -4($fp)
	lw	$a0, -4($fp)
	li	$v0, 1
	syscall

#> options: --no-warnings
#> output: 9
