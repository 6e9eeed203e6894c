# SPIM starts with a large value in $a1, so the whole line is read. In MARS it is 0, and nothing is.
	.data
line:	.space	64
	.text
main:	la	$a0, line
	li	$v0, 8
	syscall
	li	$v0, 4
	syscall
	li	$v0, 10
	syscall

#> input: harbour\n
#> output: harbour\n
