# No .data. Only mipsy takes this, and it starts at main.
greeting:
	.asciiz	"hey"
main:	la	$a0, greeting
	li	$v0, 4
	syscall
	li	$v0, 10
	syscall

#> output: hey
