# Courses name the keyboard and console registers by declaring data at their address.
	.data	0xffff0000
key_ready:
	.space	4
key:	.space	4
out_ready:
	.space	4
out:	.space	4

	.data	0x10010000
width:	.word	80

	.text
	la	$a0, out
	li	$v0, 34
	syscall
	lw	$a0, key_ready
	lw	$t0, width
	add	$a0, $a0, $t0
	li	$v0, 1
	syscall

#> options: --dialect mars
#> output: 0xffff000c80
