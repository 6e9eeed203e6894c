# SPIM forgets a file's constants at its end, so the program may define them again.
SLOT = 8
	.text
	.globl	main
main:	li	$a0, SLOT
	li	$v0, 1
	syscall
	jr	$ra

#> options: --dialect spim --exception-file=lib/runtime.s
#> output: 8
