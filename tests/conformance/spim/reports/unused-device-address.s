# SPIM stops here for good. Skipping the load makes a polling loop endless.
main:	lw	$a0, 0xffff0020
	li	$v0, 1
	syscall
	jr	$ra

#> options: --dialect spim
#> fault: 0xffff0020
#> line: 2
