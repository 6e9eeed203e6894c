# A global main that returns. Without the .eqv, auto exits with 0.
	.eqv	PRINT_INT, 1
	.text
	.globl	main
main:	li	$a0, 58
	li	$v0, PRINT_INT
	syscall
	jr	$ra

#> output: 58
