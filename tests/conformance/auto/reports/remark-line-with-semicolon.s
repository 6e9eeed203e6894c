# The first word of the remark is not a misspelt instruction.
; sum of two numbers
	li	$a0, 5
	li	$v0, 1
	syscall

#> rejected: there is no instruction `sum`
#> line: 2
#> says: `#`
