# The value was wanted. MARS refuses; taking the address gives a wrong answer in silence.
	.data
width:	.word	6
	.text
	add	$a0, $zero, width
	li	$v0, 1
	syscall

#> options: --dialect mars
#> rejected: is a label
#> line: 5
