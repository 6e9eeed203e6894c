# Courses name the keyboard and console registers by declaring data at their address.
	.data	0xffff0000
key_ready:
	.space	4
key:	.space	4

	.data	0x10010000
width:	.word	80

	.text
	.globl	main
main:	la	$t0, key
	andi	$a0, $t0, 0xff
	lw	$t1, width
	add	$a0, $a0, $t1
	li	$v0, 1
	syscall
	jr	$ra

#> options: --dialect spim
#> output: 84
