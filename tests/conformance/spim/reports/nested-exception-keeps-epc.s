# With EXL set, a second exception leaves EPC alone.
	.ktext 0x80000180
	bnez $s0, second
	li $s0, 1
	teq $0, $0
second:	mfc0 $k0, $14
	la $k1, main
	subu $k0, $k0, $k1
	move $a0, $k0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $v0, 10
	syscall
	.text
main:	break 0

#> options: --dialect spim
#> output: 0\n
#> interprets at most: 2
