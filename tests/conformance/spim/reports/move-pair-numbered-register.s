# Any register's number names a coprocessor register, as in mtc1.
main:	li $t0, 5
	li $t1, 6
	mtc1.d $t0, $4
	mfc1.d $t2, $4
	move $a0, $t3
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $v0, 10
	syscall

#> options: --dialect spim
#> output: 6\n
