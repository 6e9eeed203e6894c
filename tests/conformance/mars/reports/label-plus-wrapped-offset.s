# MARS refuses label-4, so this is how its programs write it.
	.data
first:	.word 7
second:	.word 8
	.text
	lw $t0, second+0xfffffffc
	move $a0, $t0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall

#> options: --dialect mars
#> output: 7\n
