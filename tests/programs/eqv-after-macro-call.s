# MARS expands a macro after it has read every .eqv, so an argument may name a later one.
	.macro	show (%number)
	li	$a0, %number
	li	$v0, PRINT
	syscall
	.end_macro
	show	(SIZE)
	.eqv	SIZE 12
	.eqv	PRINT 1

#> output: 12
