# A comma is made ready for every item, and printed before all but the first. No warning is due.
	.data
comma:	.asciiz	", "
	.text
	li	$t0, 0
item:	li	$v0, 4
	la	$a0, comma
	beqz	$t0, first
	syscall
first:	li	$v0, 1
	move	$a0, $t0
	syscall
	addi	$t0, $t0, 1
	blt	$t0, 3, item
	li	$v0, 10
	syscall

#> options: --dialect mars
#> output: 0, 1, 2
#> never says: warning
