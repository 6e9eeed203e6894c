# Other assemblers take the rest of such a line as a remark.
	li	$a0, 8		; the width
	li	$v0, 1
	syscall

#> rejected: there is no instruction `the`
#> line: 2
#> says: `#`
