# A hand-written program calls the C library, and then runs off its end as MARS lets it.
	.data
format:	.asciiz	"%s has %d letters\n"
word:	.asciiz	"delay"
	.text
	la	$a0, word
	jal	strlen
	move	$a2, $v0
	la	$a1, word
	la	$a0, format
	jal	printf
	li	$a0, 7
	li	$v0, 1
	syscall

#> output: delay has 5 letters\n7
