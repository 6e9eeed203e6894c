# Ten words were wanted. Taking the first number alone reserves one, in silence.
	.data
first:	.space	4:10
last:	.word	1
	.text
main:	la	$a0, last
	la	$t0, first
	sub	$a0, $a0, $t0
	li	$v0, 1
	syscall
	li	$v0, 10
	syscall

#> options: --dialect mars
#> rejected: `.space bytes`
#> line: 3
