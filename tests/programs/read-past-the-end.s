# MARS crashes at the end of input and SPIM gives 0. Either could run this, so it gets the 0.
main:	li	$v0, 5
	syscall
	addi	$a0, $v0, 3
	li	$v0, 1
	syscall
	li	$v0, 10
	syscall

#> output: 3
