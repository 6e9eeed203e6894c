# Doublewords and registers without a dollar sign belong to another family of simulators.
	.data
n:	.word	4
	.text
	ld	r2, n(r0)
	dsll	r2, r2, 3
	syscall	0

#> rejected: there is no register `r0`
#> line: 5
#> says: MIPS64
