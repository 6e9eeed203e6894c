# main keeps its return address in $s0 and jumps through that. SPIM exits with 0.
	.text
	.globl	main
main:	move	$s0, $ra
	li	$a0, 23
	jal	show
	jr	$s0
show:	li	$v0, 1
	syscall
	jr	$ra

#> output: 23
