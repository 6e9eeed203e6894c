# Output through a second descriptor keeps its place among the prints.
	.data
name:	.asciiz "/dev/stdout"
text:	.ascii "second\n"
	.text
main:	li $t0, 1
	move $a0, $t0
	li $v0, 1
	syscall
	li $a0, 10
	li $v0, 11
	syscall
	la $a0, name
	li $a1, 9
	li $v0, 13
	syscall
	move $a0, $v0
	la $a1, text
	li $a2, 7
	li $v0, 15
	syscall
	li $v0, 10
	syscall

#> options: --dialect mars
#> output: 1\nsecond\n
