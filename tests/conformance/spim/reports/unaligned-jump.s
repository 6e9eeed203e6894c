# SPIM's handler reports a jump into the middle of an instruction, and goes on after that instruction.
main:	la	$t0, there
	addiu	$t0, $t0, 2
	li	$a0, 1
	jr	$t0
there:	li	$a0, 2
	li	$v0, 1
	syscall
	jr	$ra

#> options: --dialect spim
#> output:   Exception 6  [Bad instruction address]  occurred and ignored\n1
#> interprets at most: 4
