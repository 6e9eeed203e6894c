# The file is not there, and -1 is used as a descriptor. A warning should name the file.
	.data
name:	.asciiz	"levels.dat"
buffer:	.space	32
	.text
	la	$a0, name
	li	$a1, 0
	li	$v0, 13
	syscall
	move	$a0, $v0
	la	$a1, buffer
	li	$a2, 31
	li	$v0, 14
	syscall
	la	$a0, buffer
	li	$v0, 4
	syscall
	li	$v0, 10
	syscall

#> options: --dialect mars
#> status: 0
