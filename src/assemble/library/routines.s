# The parts of the C library that are written in assembly.
#
# A line that starts with two hashes begins a routine and gives its names. A name with a dot in it
# is the library's own. The assembler fills the delay slots, if the program has them.

## start.up
# Runs the constructors with main's arguments, which it leaves as they were. The destructors become
# the first exit handlers, and so run last, in reverse.
	addiu	$sp, $sp, -40
	sw	$ra, 16($sp)
	sw	$a0, 20($sp)
	sw	$a1, 24($sp)
	sw	$a2, 28($sp)
	la	$s0, .libc.destructors
	la	$s1, .libc.destructors.end
	b	2f
1:	lw	$a0, 0($s0)
	addiu	$s0, $s0, 4
	jal	.libc.atexit
2:	bne	$s0, $s1, 1b
	la	$s0, .libc.constructors
	la	$s1, .libc.constructors.end
	b	4f
3:	lw	$t9, 0($s0)
	addiu	$s0, $s0, 4
	jalr	$t9
4:	lw	$a0, 20($sp)
	lw	$a1, 24($sp)
	lw	$a2, 28($sp)
	bne	$s0, $s1, 3b
	lw	$ra, 16($sp)
	addiu	$sp, $sp, 40
	jr	$ra

## exit
	move	$s0, $a0
	addiu	$sp, $sp, -24
1:	jal	.libc.next.handler
	beqz	$v0, 2f
	move	$t9, $v0
	jalr	$t9
	b	1b
2:	move	$a0, $s0
	li	$v0, 17
	syscall

## qsort
# A merge sort that compares the same pairs as glibc's, so equal elements keep their order.
	sltiu	$t0, $a1, 2
	bnez	$t0, 1f
	beqz	$a2, 1f
	addiu	$sp, $sp, -48
	sw	$ra, 16($sp)
	sw	$s0, 20($sp)
	sw	$s1, 24($sp)
	sw	$s2, 28($sp)
	sw	$s3, 32($sp)
	sw	$a0, 36($sp)
	sw	$a1, 40($sp)
	move	$s0, $a2
	move	$s1, $a3
	or	$s3, $a0, $a2
	andi	$s3, $s3, 3
	jal	.libc.qsort.space
	move	$s2, $v0
	lw	$a0, 36($sp)
	lw	$a1, 40($sp)
	jal	.libc.qsort.merge
	move	$a0, $s2
	jal	.libc.free
	lw	$ra, 16($sp)
	lw	$s0, 20($sp)
	lw	$s1, 24($sp)
	lw	$s2, 28($sp)
	lw	$s3, 32($sp)
	addiu	$sp, $sp, 48
1:	jr	$ra

## qsort.merge
# Sorts the $a1 elements at $a0. $s0 is their size, $s1 the comparison, $s2 the spare space, and
# $s3 is 0 if they can be copied in words.
	sltiu	$t0, $a1, 2
	bnez	$t0, 9f
	addiu	$sp, $sp, -48
	sw	$ra, 16($sp)
	sw	$s4, 20($sp)
	sw	$s5, 24($sp)
	sw	$s6, 28($sp)
	sw	$s7, 32($sp)
	sw	$fp, 36($sp)
	sw	$a0, 40($sp)
	# The left half runs from $s4 to $s5, and the right half from $s6 to $s7.
	move	$s4, $a0
	mul	$s7, $a1, $s0
	addu	$s7, $s7, $a0
	srl	$t0, $a1, 1
	subu	$fp, $a1, $t0
	mul	$s5, $t0, $s0
	addu	$s5, $s5, $a0
	move	$s6, $s5
	move	$a1, $t0
	jal	.libc.qsort.merge
	move	$a0, $s6
	move	$a1, $fp
	jal	.libc.qsort.merge
	move	$fp, $s2
1:	move	$a0, $s4
	move	$a1, $s6
	move	$t9, $s1
	jalr	$t9
	bgtz	$v0, 2f
	move	$a0, $s4
	addu	$s4, $s4, $s0
	b	3f
2:	move	$a0, $s6
	addu	$s6, $s6, $s0
3:	addu	$a1, $a0, $s0
	jal	.libc.qsort.copy
	beq	$s4, $s5, 4f
	bne	$s6, $s7, 1b
	move	$a0, $s4
	move	$a1, $s5
	jal	.libc.qsort.copy
	# What is left of the right half is already in its place.
4:	move	$a0, $s2
	move	$a1, $fp
	lw	$fp, 40($sp)
	jal	.libc.qsort.copy
	lw	$ra, 16($sp)
	lw	$s4, 20($sp)
	lw	$s5, 24($sp)
	lw	$s6, 28($sp)
	lw	$s7, 32($sp)
	lw	$fp, 36($sp)
	addiu	$sp, $sp, 48
9:	jr	$ra

## qsort.copy
# Copies the bytes from $a0 up to $a1, of which there are some, to $fp, and moves $fp past them.
	bnez	$s3, 2f
1:	lw	$t0, 0($a0)
	addiu	$a0, $a0, 4
	sw	$t0, 0($fp)
	addiu	$fp, $fp, 4
	bne	$a0, $a1, 1b
	jr	$ra
2:	lbu	$t0, 0($a0)
	addiu	$a0, $a0, 1
	sb	$t0, 0($fp)
	addiu	$fp, $fp, 1
	bne	$a0, $a1, 2b
	jr	$ra

## bsearch
	lw	$t9, 16($sp)
	addiu	$sp, $sp, -48
	sw	$ra, 16($sp)
	sw	$t9, 20($sp)
	sw	$a0, 24($sp)
	sw	$a3, 28($sp)
	sw	$s0, 32($sp)
	sw	$s1, 36($sp)
	sw	$s2, 40($sp)
	# The $s1 elements from $s0 are left, and $s2 is the middle one.
	move	$s0, $a1
	move	$s1, $a2
1:	li	$s2, 0
	beqz	$s1, 2f
	lw	$t1, 28($sp)
	srl	$t0, $s1, 1
	mul	$t0, $t0, $t1
	addu	$s2, $s0, $t0
	lw	$a0, 24($sp)
	move	$a1, $s2
	lw	$t9, 20($sp)
	jalr	$t9
	beqz	$v0, 2f
	bltz	$v0, 3f
	lw	$t1, 28($sp)
	addu	$s0, $s2, $t1
	addiu	$s1, $s1, -1
3:	srl	$s1, $s1, 1
	b	1b
2:	move	$v0, $s2
	lw	$ra, 16($sp)
	lw	$s0, 32($sp)
	lw	$s1, 36($sp)
	lw	$s2, 40($sp)
	addiu	$sp, $sp, 48
	jr	$ra

## setjmp _setjmp sigsetjmp __sigsetjmp
	sw	$ra, 0($a0)
	sw	$sp, 4($a0)
	sw	$s0, 8($a0)
	sw	$s1, 12($a0)
	sw	$s2, 16($a0)
	sw	$s3, 20($a0)
	sw	$s4, 24($a0)
	sw	$s5, 28($a0)
	sw	$s6, 32($a0)
	sw	$s7, 36($a0)
	sw	$fp, 40($a0)
	sw	$gp, 44($a0)
	swc1	$f20, 48($a0)
	swc1	$f21, 52($a0)
	swc1	$f22, 56($a0)
	swc1	$f23, 60($a0)
	swc1	$f24, 64($a0)
	swc1	$f25, 68($a0)
	swc1	$f26, 72($a0)
	swc1	$f27, 76($a0)
	swc1	$f28, 80($a0)
	swc1	$f29, 84($a0)
	swc1	$f30, 88($a0)
	swc1	$f31, 92($a0)
	li	$v0, 0
	jr	$ra

## longjmp _longjmp siglongjmp __longjmp_chk
	lw	$s0, 8($a0)
	lw	$s1, 12($a0)
	lw	$s2, 16($a0)
	lw	$s3, 20($a0)
	lw	$s4, 24($a0)
	lw	$s5, 28($a0)
	lw	$s6, 32($a0)
	lw	$s7, 36($a0)
	lw	$fp, 40($a0)
	lw	$gp, 44($a0)
	lwc1	$f20, 48($a0)
	lwc1	$f21, 52($a0)
	lwc1	$f22, 56($a0)
	lwc1	$f23, 60($a0)
	lwc1	$f24, 64($a0)
	lwc1	$f25, 68($a0)
	lwc1	$f26, 72($a0)
	lwc1	$f27, 76($a0)
	lwc1	$f28, 80($a0)
	lwc1	$f29, 84($a0)
	lwc1	$f30, 88($a0)
	lwc1	$f31, 92($a0)
	lw	$ra, 0($a0)
	lw	$sp, 4($a0)
	# setjmp cannot be made to return 0 a second time.
	sltiu	$v0, $a1, 1
	addu	$v0, $v0, $a1
	jr	$ra

## __errno_location
	la	$v0, .libc.variables
	jr	$ra

## __ctype_b_loc
	la	$v0, .libc.table.classes
	jr	$ra

## __ctype_tolower_loc
	la	$v0, .libc.table.lower
	jr	$ra

## __ctype_toupper_loc
	la	$v0, .libc.table.upper
	jr	$ra

## tolower
	addiu	$t0, $a0, -65
	sltiu	$t0, $t0, 26
	sll	$t0, $t0, 5
	addu	$v0, $a0, $t0
	jr	$ra

## toupper
	addiu	$t0, $a0, -97
	sltiu	$t0, $t0, 26
	sll	$t0, $t0, 5
	subu	$v0, $a0, $t0
	jr	$ra

## isascii
	sltiu	$v0, $a0, 128
	jr	$ra

## toascii
	andi	$v0, $a0, 127
	jr	$ra

## abs labs
	sra	$t0, $a0, 31
	xor	$v0, $a0, $t0
	subu	$v0, $v0, $t0
	jr	$ra

## __tls_get_addr
# There is one thread, so what the caller passes is already the variable's address.
	move	$v0, $a0
	jr	$ra

## _flush_cache __clear_cache
# The interpreter reads code that the program writes afresh, so there is no cache to flush.
	jr	$ra

## raise
	addiu	$sp, $sp, -24
	sw	$ra, 16($sp)
	sw	$a0, 20($sp)
	jal	.libc.raise.handler
	blez	$v0, 1f
	lw	$a0, 20($sp)
	move	$t9, $v0
	jalr	$t9
	li	$v0, 0
1:	lw	$ra, 16($sp)
	addiu	$sp, $sp, 24
	jr	$ra

## __ctype_get_mb_cur_max
	li	$v0, 1
	jr	$ra

## tzset flockfile funlockfile
# There is one time zone, and one thread.
	jr	$ra

## fegetround
	cfc1	$v0, $31
	andi	$v0, $v0, 3
	jr	$ra

## fesetround
	srl	$v0, $a0, 2
	bnez	$v0, 1f
	cfc1	$t0, $31
	ins	$t0, $a0, 0, 2
	ctc1	$t0, $31
1:	jr	$ra
