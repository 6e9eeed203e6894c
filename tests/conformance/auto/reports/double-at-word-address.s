# SPIM needs only word alignment for a double, so this is a working SPIM program.
	.data
count:	.word	6
slots:	.space	16
	.text
	.globl	main
main:	l.s	$f0, count
	cvt.d.w	$f0, $f0
	s.d	$f0, slots
	l.d	$f2, slots
	add.d	$f2, $f2, $f2
	cvt.w.d	$f2, $f2
	mfc1	$a0, $f2
	li	$v0, 1
	syscall
	li	$v0, 10
	syscall

#> output: 12
