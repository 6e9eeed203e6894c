# mipsel-linux-gnu-gcc -S -O2 -mno-abicalls -fno-pic
	.file	1 "<stdin>"
	.section .mdebug.abi32
	.previous
	.nan	legacy
	.module	fp=xx
	.module	nooddspreg
	.module	arch=mips32r2
	.text
	.align	2
	.globl	total
	.set	nomips16
	.set	nomicromips
	.ent	total
	.type	total, @function
total:
	.frame	$sp,0,$31		# vars= 0, regs= 0/0, args= 0, gp= 0
	.mask	0x00000000,0
	.fmask	0x00000000,0
	.set	noreorder
	.set	nomacro
	blez	$5,$L4
	mtlo	$0

	move	$3,$0
$L3:
	lw	$2,0($4)
	addiu	$3,$3,1
	addiu	$4,$4,4
	bne	$3,$5,$L3
	madd	$3,$2

	jr	$31
	mflo	$2

$L4:
	jr	$31
	mflo	$2

	.set	macro
	.set	reorder
	.end	total
	.size	total, .-total
	.section	.text.startup,"ax",@progbits
	.align	2
	.globl	main
	.set	nomips16
	.set	nomicromips
	.ent	main
	.type	main, @function
main:
	.frame	$sp,24,$31		# vars= 0, regs= 1/0, args= 16, gp= 0
	.mask	0x80000000,-4
	.fmask	0x00000000,0
	lui	$4,%hi(table)
	addiu	$sp,$sp,-24
	li	$5,5			# 0x5
	sw	$31,20($sp)
	.set	noreorder
	.set	nomacro
	jal	total
	addiu	$4,$4,%lo(table)
	.set	macro
	.set	reorder

	move	$4,$2
	li	$2,1			# 0x1
#APP
 # 1 "<stdin>" 1
	syscall
 # 0 "" 2
#NO_APP
	lw	$31,20($sp)
	move	$2,$0
	.set	noreorder
	.set	nomacro
	jr	$31
	addiu	$sp,$sp,24
	.set	macro
	.set	reorder

	.end	main
	.size	main, .-main
	.globl	table
	.data
	.align	2
	.type	table, @object
	.size	table, 20
table:
	.word	4
	.word	9
	.word	2
	.word	7
	.word	5
	.ident	"GCC: (Debian 12.2.0-14) 12.2.0"
	.section	.note.GNU-stack,"",@progbits

#> output: 81
