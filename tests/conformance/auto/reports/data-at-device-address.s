# The console's registers are reached only through labels declared at their address.
	.data	0xffff0008
ready:	.space	4
console:
	.space	4

	.data	0x10010000
text:	.asciiz	"polled\n"

	.text
	.globl	main
main:	la	$t0, text
next:	lw	$t2, ready
	andi	$t2, $t2, 1
	beqz	$t2, next
	lbu	$t1, 0($t0)
	beqz	$t1, done
	sw	$t1, console
	addiu	$t0, $t0, 1
	j	next
done:	li	$v0, 10
	syscall

#> output: polled\n
#> interprets at most: 45
