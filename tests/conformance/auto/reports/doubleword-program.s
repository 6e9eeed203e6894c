# Written for another processor and its simulators. The message should name that, and not suggest `addi`.
	.text
	daddi	r1, r0, 3
	halt

#> rejected: MIPS64
#> line: 3
#> says: MIPS64
