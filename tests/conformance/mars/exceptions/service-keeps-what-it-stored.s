# The line runs past the end of the data segment. The handler prints the part that was stored before that.
	li	$a0, 0x103ffffe
	li	$a1, 8
	li	$v0, 8
	syscall

	.ktext	0x80000180
	li	$t0, 0x103ffffe
	li	$v0, 11
	lb	$a0, 0($t0)
	syscall
	lb	$a0, 1($t0)
	syscall
	li	$v0, 10
	syscall

#> options: --dialect mars
#> input: abcd\n
#> output: ab
