# O_RDONLY | O_CREAT makes the file.
	.data
name:	.asciiz "made.txt"
	.text
main:	la $a0, name
	li $a1, 0x40
	li $a2, 420
	li $v0, 13
	syscall
	sgt $t0, $v0, 0
	move $a0, $t0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	li $v0, 10
	syscall

#> options: --dialect spim
#> output: 1\n
