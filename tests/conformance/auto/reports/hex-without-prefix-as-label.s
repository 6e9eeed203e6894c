# A hexadecimal number that starts with a letter looks like a label.
	.text
	li	$t0, FFFF0000

#> rejected: `FFFF0000` is not defined
#> line: 3
#> says: 0xFFFF0000
