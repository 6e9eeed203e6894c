# $a1 is never set, which only SPIM lets pass. The bytes of the line are counted.
	.data
word:	.space	32
	.text
	.globl	main
main:	la	$a0, word
	li	$v0, 8
	syscall
	li	$a0, -1
count:	addi	$a0, $a0, 1
	lb	$t0, word($a0)
	bnez	$t0, count
	li	$v0, 1
	syscall
	li	$v0, 10
	syscall

#> input: harbour\n
#> output: 8
