# The first routine ends in a call that never comes back, so it does not lead to main.
	.text
	.globl	main
panic:	li	$a0, 33
	li	$v0, 11
	syscall
	jal	halt
main:	li	$a0, 12
	li	$v0, 1
	syscall
halt:	li	$v0, 10
	syscall

#> output: 12
