# Compiler output converts as the MIPS manual says. Each line has `cvt.w`, `trunc.w`, `round.w`, `floor.w` and `ceil.w`.
	.module	arch=mips32r2
	.data
values:	.double	2.5, -3.5, 2.7, 2147483647.4, -2147483648.5, -2147483649.0
	.word	0, 0x7ff40000
	.text
	.globl	main
main:	li	$t0, 0
1:	ldc1	$f2, values($t0)
	cvt.w.d	$f0, $f2
	mfc1	$a0, $f0
	li	$v0, 1
	syscall
	li	$a0, 32
	li	$v0, 11
	syscall
	trunc.w.d	$f0, $f2
	mfc1	$a0, $f0
	li	$v0, 1
	syscall
	li	$a0, 32
	li	$v0, 11
	syscall
	round.w.d	$f0, $f2
	mfc1	$a0, $f0
	li	$v0, 1
	syscall
	li	$a0, 32
	li	$v0, 11
	syscall
	floor.w.d	$f0, $f2
	mfc1	$a0, $f0
	li	$v0, 1
	syscall
	li	$a0, 32
	li	$v0, 11
	syscall
	ceil.w.d	$f0, $f2
	mfc1	$a0, $f0
	li	$v0, 1
	syscall
	li	$a0, 10
	li	$v0, 11
	syscall
	addiu	$t0, $t0, 8
	bne	$t0, 56, 1b
	li	$v0, 0
	jr	$ra

#> output: 2 2 2 2 3\n
#> output: -4 -3 -4 -4 -3\n
#> output: 3 2 3 2 3\n
#> output: 2147483647 2147483647 2147483647 2147483647 2147483647\n
#> output: -2147483648 -2147483648 -2147483648 2147483647 -2147483648\n
#> output: 2147483647 2147483647 2147483647 2147483647 2147483647\n
#> output: 2147483647 2147483647 2147483647 2147483647 2147483647\n
