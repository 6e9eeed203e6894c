# As in the MIPS32 manual, EPC is the branch and Cause has its BD bit.
	.ktext 0x80000180
	mfc0 $k0, $14
	la $k1, main
	subu $k0, $k0, $k1
	move $a0, $k0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	mfc0 $k0, $13
	srl $k0, $k0, 31
	move $a0, $k0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $v0, 10
	syscall
	.text
main:	lui $t0, 0x7fff
	j out
	add $t0, $t0, $t0
out:	li $v0, 10
	syscall

#> options: --dialect spim --delay-slots
#> output: 4\n1\n
#> interprets at most: 2
