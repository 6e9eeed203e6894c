# The routine that `jalr` reaches pops its own argument, so main finds $ra again. No warning is due.
	.data
methods:
	.word	show
	.text
	.globl	main
main:	addiu	$sp, $sp, -4
	sw	$ra, 4($sp)
	li	$t0, 7
	sw	$t0, 0($sp)
	addiu	$sp, $sp, -4
	lw	$t1, methods
	jalr	$t1
	lw	$ra, 4($sp)
	addiu	$sp, $sp, 4
	jr	$ra

show:	lw	$a0, 4($sp)
	li	$v0, 1
	syscall
	addiu	$sp, $sp, 4
	jr	$ra

#> options: --dialect spim
#> output: 7
#> never says: warning
