# gcc knows that `self` leaves $25 alone, and so uses its value after the call.
	.module	fp=xx
	.text
	.globl	self
	.ent	self
self:	.set	noreorder
	.cpload	$25
	jr	$31
	lw	$2,%got(self)($28)
	.globl	main
	.ent	main
main:	.cpload	$25
	move	$16,$31
	lw	$25,%got(self)($28)
	.reloc	1f,R_MIPS_JALR,self
1:	jalr	$25
	nop
	xor	$2,$2,$25
	move	$31,$16
	jr	$31
	sltiu	$2,$2,1

#> status: 1
