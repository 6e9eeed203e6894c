# What the break means comes from the expansion, and not from how the line is spelt.
main:	li	$t0, 4
breakeven: div	$t1, $t0, $zero

#> fault: division by zero
#> line: 3
