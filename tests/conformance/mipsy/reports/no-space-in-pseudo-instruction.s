# The same holds for its pseudo-instructions.
main:	li$t0, 17
	move$a0, $t0
	li	$v0, 1
	syscall
	li	$v0, 0
	jr	$ra

#> options: --dialect mipsy
#> output: 17
