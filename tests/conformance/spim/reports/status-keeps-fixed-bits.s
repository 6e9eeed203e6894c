# mtc0 to Status leaves CU0, CU1 and UM set.
main:	li $t0, 0x401
	mtc0 $t0, $12
	mfc0 $t0, $12
	move $a0, $t0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $v0, 10
	syscall

#> options: --dialect spim
#> output: 805307409\n
