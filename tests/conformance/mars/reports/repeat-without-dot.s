# MARS takes "NAME value:count" as more of the last directive, so the missing dot does no harm.
	.data
marks:	word	5:10
after:	.word	77
	.text
	lw	$a0, marks+36
	li	$v0, 1
	syscall
	lw	$a0, marks+40
	syscall

#> options: --dialect mars
#> output: 577
