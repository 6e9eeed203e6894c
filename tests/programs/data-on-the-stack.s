	.data	0x7fffe000
deep:	.word	41
	.text
	lw	$a0, deep
	li	$v0, 1
	syscall

#> options: --dialect mars --no-warnings
#> output: 41
#> guesses wrong at most: 1
