# MARS maps everything from 0xffff0000 up, and its MarsBot tool listens at 0xffff8010.
	.eqv	HEADING, 0xffff8010
	.text
	li	$t0, HEADING
	li	$t1, 135
	sw	$t1, 0($t0)
	lw	$a0, 0($t0)
	li	$v0, 1
	syscall

#> output: 135
