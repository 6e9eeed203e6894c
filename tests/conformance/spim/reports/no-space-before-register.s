main:	li	$t1, 64
	move$a0, $t1
	li	$v0, 1
	syscall
	jr	$ra

#> options: --dialect spim
#> output: 64
