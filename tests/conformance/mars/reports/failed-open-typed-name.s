# A name that service 8 read still ends in its newline. A warning should say so.
	.data
name:	.space	40
buffer:	.space	32
	.text
	la	$a0, name
	li	$a1, 40
	li	$v0, 8
	syscall
	li	$a1, 0
	li	$v0, 13
	syscall
	move	$a0, $v0
	la	$a1, buffer
	li	$a2, 31
	li	$v0, 14
	syscall
	la	$a0, buffer
	li	$v0, 4
	syscall
	li	$v0, 10
	syscall

#> options: --dialect mars
#> input: failed-open-typed-name.s\n
#> status: 0
