# Write, create and truncate, as Linux numbers them. Only SPIM opens a file with these.
	.data
name:	.asciiz	"memo.txt"
memo:	.ascii	"kept"
back:	.space	8
	.text
	.globl	main
main:	la	$a0, name
	li	$a1, 0x241
	li	$a2, 384
	li	$v0, 13
	syscall
	move	$a0, $v0
	la	$a1, memo
	li	$a2, 4
	li	$v0, 15
	syscall
	li	$v0, 16
	syscall

	la	$a0, name
	li	$a1, 0
	li	$v0, 13
	syscall
	move	$a0, $v0
	la	$a1, back
	li	$a2, 7
	li	$v0, 14
	syscall
	la	$a0, back
	li	$v0, 4
	syscall
	li	$v0, 10
	syscall

#> output: kept
