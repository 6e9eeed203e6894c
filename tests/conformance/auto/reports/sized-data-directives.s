# llc -O2 -mtriple=mipsel-linux-gnu -relocation-model=static -disable-mips-delay-filler
	.text
	.abicalls
	.option	pic0
	.section	.mdebug.abi32,"",@progbits
	.nan	legacy
	.text
	.file	"l.ll"
	.globl	total                           # -- Begin function total
	.p2align	2
	.type	total,@function
	.set	nomicromips
	.set	nomips16
	.ent	total
total:                                  # @total
	.cfi_startproc
	.frame	$sp,0,$ra
	.mask 	0x00000000,0
	.fmask	0x00000000,0
	.set	noreorder
	.set	nomacro
	.set	noat
# %bb.0:                                # %e
	lui	$1, %hi(t)
	addiu	$3, $1, %lo(t)
	addiu	$5, $zero, 0
	addiu	$2, $zero, 0
$BB0_1:                                 # %l
                                        # =>This Inner Loop Header: Depth=1
	addiu	$5, $5, 1
	lw	$1, 0($3)
	mul	$1, $1, $5
	addu	$2, $2, $1
	slt	$1, $5, $4
	addiu	$3, $3, 4
	bnez	$1, $BB0_1
	nop
# %bb.2:                                # %x
	jr	$ra
	nop
	.set	at
	.set	macro
	.set	reorder
	.end	total
$func_end0:
	.size	total, ($func_end0)-total
	.cfi_endproc
                                        # -- End function
	.globl	main                            # -- Begin function main
	.p2align	2
	.type	main,@function
	.set	nomicromips
	.set	nomips16
	.ent	main
main:                                   # @main
	.cfi_startproc
	.frame	$sp,24,$ra
	.mask 	0x80000000,-4
	.fmask	0x00000000,0
	.set	noreorder
	.set	nomacro
	.set	noat
# %bb.0:
	addiu	$sp, $sp, -24
	.cfi_def_cfa_offset 24
	sw	$ra, 20($sp)                    # 4-byte Folded Spill
	.cfi_offset 31, -4
	addiu	$4, $zero, 5
	jal	total
	nop
	move	$4, $2
	addiu	$2, $zero, 1
	#APP
	.set	push
	.set	at
	.set	macro
	.set	reorder

	syscall

	.set	pop
	#NO_APP
	lui	$1, %hi($s)
	addiu	$4, $1, %lo($s)
	addiu	$2, $zero, 4
	#APP
	.set	push
	.set	at
	.set	macro
	.set	reorder

	syscall

	.set	pop
	#NO_APP
	addiu	$2, $zero, 0
	lw	$ra, 20($sp)                    # 4-byte Folded Reload
	addiu	$sp, $sp, 24
	jr	$ra
	nop
	.set	at
	.set	macro
	.set	reorder
	.end	main
$func_end1:
	.size	main, ($func_end1)-main
	.cfi_endproc
                                        # -- End function
	.type	t,@object                       # @t
	.data
	.globl	t
	.p2align	4
t:
	.4byte	4                               # 0x4
	.4byte	9                               # 0x9
	.4byte	2                               # 0x2
	.4byte	7                               # 0x7
	.4byte	5                               # 0x5
	.size	t, 20

	.type	$s,@object                      # @s
	.section	.rodata,"a",@progbits
	.p2align	2
$s:
	.asciz	"ok\n"
	.size	$s, 4

	.type	z,@object                       # @z
	.bss
	.globl	z
	.p2align	2
z:
	.space	16
	.size	z, 16

	.section	".note.GNU-stack","",@progbits
	.text

#> output: 81ok\n
