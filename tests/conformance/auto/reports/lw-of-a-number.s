# `lw` was meant as `li`. There is no array, so a tip about indexes misleads.
main:	lw	$a0, 25
	li	$v0, 1
	syscall
	li	$v0, 10
	syscall

#> fault: address 0x00000019
#> line: 2
#> says: `li`
