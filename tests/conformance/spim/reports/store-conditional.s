# SPIM's sc is a plain store, which leaves its register alone.
	.data
cell:	.word	10
	.text
main:	ll	$a0, cell
	addi	$a0, $a0, 1
	sc	$a0, cell
	li	$v0, 1
	syscall
	jr	$ra

#> options: --dialect spim
#> output: 11
