main:	li	$t1, 64
	move$a0, $t1
	li	$v0, 1
	syscall
	jr	$ra

#> output: 64
