# $v0 is set once before a loop that has no turns in the first row. No warning is due.
	li	$t0, 0
row:	li	$t1, 0
	li	$v0, 11
	li	$a0, '.'
pad:	beq	$t1, $t0, number
	syscall
	addi	$t1, $t1, 1
	j	pad
number:	li	$v0, 1
	move	$a0, $t0
	syscall
	addi	$t0, $t0, 1
	blt	$t0, 3, row
	li	$v0, 10
	syscall

#> options: --dialect mars
#> output: 0.1..2
#> never says: warning
