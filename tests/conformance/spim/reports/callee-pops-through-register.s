# The called routine pops both of its arguments. No warning is due.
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
	li	$t0, 16
	sw	$t0, 0($sp)
	addiu	$sp, $sp, -4
	la	$t1, show
	jalr	$t1
	lw	$ra, 4($sp)
	addiu	$sp, $sp, 4
	jr	$ra

show:	lw	$a0, 8($sp)
	li	$v0, 1
	syscall
	addiu	$sp, $sp, 8
	jr	$ra

#> options: --dialect spim
#> output: 7
#> never says: warning
