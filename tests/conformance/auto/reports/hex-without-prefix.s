# The digits are hexadecimal, and lack their prefix.
	.data
mask:	.word	00FF00FF
	.text
	lw	$a0, mask

#> rejected: is not a valid number
#> line: 3
#> says: 0x00FF00FF
