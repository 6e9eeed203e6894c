# N times, changes one letter of a sentence, copies its tail, and compares the two before and
# after reversing the copy. Prints a checksum of the comparisons and lengths.
        .data
seed:   .word 42
sentence:
        .asciiz "the quick brown fox jumps over the lazy dog and runs far into the dark green wood"
buffer: .space 96

        .text
        .globl main
main:   li    $v0, 5
        syscall
        move  $s0, $v0              # rounds left
        li    $s1, 0                # checksum
next_round:
        blez  $s0, report
        jal   random
        andi  $t0, $v0, 63
        srl   $t1, $v0, 12
        addi  $t1, $t1, 'a'
        sb    $t1, sentence($t0)
        andi  $t0, $v0, 31
        la    $s2, sentence
        add   $s2, $s2, $t0         # the tail
        la    $a0, buffer
        move  $a1, $s2
        jal   strcpy
        la    $a0, buffer
        move  $a1, $s2
        jal   strcmp
        addu  $s1, $s1, $v0
        la    $a0, buffer
        jal   reverse
        la    $a0, buffer
        move  $a1, $s2
        jal   strcmp
        mul   $s1, $s1, 31
        addu  $s1, $s1, $v0
        la    $a0, buffer
        jal   strlen
        addu  $s1, $s1, $v0
        addi  $s0, $s0, -1
        j     next_round
report:
        move  $a0, $s1
        li    $v0, 1
        syscall
        li    $a0, 10
        li    $v0, 11
        syscall
        li    $v0, 10
        syscall

# Returns the length of the string $a0.
strlen: li    $v0, 0
count:  add   $t0, $a0, $v0
        lb    $t0, 0($t0)
        beqz  $t0, counted
        addi  $v0, $v0, 1
        j     count
counted:
        jr    $ra

# Copies the string $a1 to $a0.
strcpy: lb    $t0, 0($a1)
        sb    $t0, 0($a0)
        addi  $a0, $a0, 1
        addi  $a1, $a1, 1
        bnez  $t0, strcpy
        jr    $ra

# Returns the first difference between the strings $a0 and $a1, or 0.
strcmp: lb    $t0, 0($a0)
        lb    $t1, 0($a1)
        bne   $t0, $t1, compared
        beqz  $t0, compared
        addi  $a0, $a0, 1
        addi  $a1, $a1, 1
        j     strcmp
compared:
        sub   $v0, $t0, $t1
        jr    $ra

# Reverses the string $a0 in place.
reverse:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)
        move  $s0, $a0
        jal   strlen
        add   $t0, $s0, $v0
        addi  $t0, $t0, -1
swap:   bge   $s0, $t0, reversed
        lb    $t1, 0($s0)
        lb    $t2, 0($t0)
        sb    $t2, 0($s0)
        sb    $t1, 0($t0)
        addi  $s0, $s0, 1
        addi  $t0, $t0, -1
        j     swap
reversed:
        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra

# Returns a number from 0 to 65535.
random: lw    $t0, seed
        li    $t1, 1664525
        mul   $t0, $t0, $t1
        li    $t1, 1013904223
        addu  $t0, $t0, $t1
        sw    $t0, seed
        srl   $v0, $t0, 16
        jr    $ra
