# Under `reorder` the assembler fills each slot, and under `noreorder` the file does.
	.module	fp=xx
	.text
	.globl	main
main:	li	$2,1
	b	1f
	addiu	$2,$2,100
1:	.set	push
	.set	noreorder
	.set	nomacro
	li	$3,0x12345
	b	2f
	addiu	$2,$2,2
	.set	pop
2:	b	3f
	addiu	$2,$2,100
3:	jr	$31

#> status: 3
#> says: this becomes 2 instructions, despite `.set nomacro`
