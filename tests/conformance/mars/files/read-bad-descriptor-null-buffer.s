# The buffer is only touched if there is something to store.
	li $a0, -1
	li $a1, 0
	li $a2, 4
	li $v0, 14
	syscall
	move $a0, $v0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall

#> options: --dialect mars
#> output: -1\n
