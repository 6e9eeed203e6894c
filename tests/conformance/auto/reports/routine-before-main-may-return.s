# A compiler's routine: it returns, or else calls an error routine that exits. Then comes main.
	.text
	.globl	main
halve:	bltz	$a0, negative
	srl	$v0, $a0, 1
	jr	$ra
negative:
	jal	give_up
main:	li	$a0, 50
	jal	halve
	move	$a0, $v0
	li	$v0, 1
	syscall
give_up:
	li	$v0, 10
	syscall

#> output: 25
