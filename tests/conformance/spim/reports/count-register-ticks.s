# SPIM's Count register rises every 10 ms. The bound keeps this finite where it does not.
main:	mtc0 $0, $9
	li $t1, 30000000
wait:	mfc0 $t0, $9
	addiu $t1, $t1, -1
	beqz $t1, done
	beqz $t0, wait
done:	sne $t0, $t0, 0
	move $a0, $t0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $v0, 10
	syscall

#> options: --dialect spim
#> output: 1\n
#> interprets at most: 100000000
