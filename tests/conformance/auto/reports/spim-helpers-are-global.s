# Other labels are .globl, as is usual for SPIM and rare for mipsy. SPIM exits with 0.
	.text
main:	addiu	$sp, $sp, -4
	sw	$ra, 0($sp)
	li	$a0, '*'
	jal	put
	lw	$ra, 0($sp)
	addiu	$sp, $sp, 4
	jr	$ra

	.globl	put
put:	li	$v0, 11
	syscall
	jr	$ra

#> output: *
