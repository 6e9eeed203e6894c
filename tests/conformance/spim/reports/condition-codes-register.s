# Control register 25 (FCCR) holds the eight flags from bit 0, for reading and writing.
main:	c.eq.s $f0, $f0
	cfc1 $t0, $25
	move $a0, $t0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $t0, 2
	ctc1 $t0, $25
	li $t1, 0
	movt $t1, $t0, 1
	move $a0, $t1
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $v0, 10
	syscall

#> options: --dialect spim
#> output: 1\n2\n
#> interprets at most: 2
