# Only SPIM reads \033 as one byte. As \0 and "33", it would end the string at once.
	.data
notice:	.asciiz	"\033[1mready\033[0m\n"
	.text
	.globl	main
main:	la	$a0, notice
	li	$v0, 4
	syscall
	li	$v0, 10
	syscall

#> output: \x1b[1mready\x1b[0m\n
