# Finds the edit distance of N pairs of random 24-letter words. Prints a checksum of the distances.
# In the style of gcc -O0: every local and argument lives in a $fp slot, and is loaded at each use.
        .data
seed:   .word 42
first:  .space 96
second: .space 96
table:  .space 2500

        .text
        .globl main
main:   li    $v0, 5
        syscall
        addiu $sp, $sp, -16
        move  $a0, $v0
        jal   run
        move  $a0, $v0
        li    $v0, 1
        syscall
        li    $a0, 10
        li    $v0, 11
        syscall
        li    $v0, 10
        syscall

# next_random()
next_random:
        addiu $sp, $sp, -16
        sw    $fp, 12($sp)
        move  $fp, $sp
        # seed = (seed * 1105 + 12345) % 65521
        lw    $v0, seed
        li    $v1, 1105
        mul   $v0, $v0, $v1
        addiu $v0, $v0, 12345
        li    $v1, 65521
        div   $v0, $v1
        mfhi  $v0
        sw    $v0, seed
        # return seed
        lw    $v0, seed
        move  $sp, $fp
        lw    $fp, 12($sp)
        addiu $sp, $sp, 16
        jr    $ra

# smaller(a, b)
smaller:
        addiu $sp, $sp, -16
        sw    $fp, 12($sp)
        move  $fp, $sp
        sw    $a0, 16($fp)
        sw    $a1, 20($fp)
        # if a < b
        lw    $v0, 16($fp)
        lw    $v1, 20($fp)
        slt   $v0, $v0, $v1
        beqz  $v0, L1
        # return a
        lw    $v0, 16($fp)
        b     smaller_return
L1:
        # return b
        lw    $v0, 20($fp)
smaller_return:
        move  $sp, $fp
        lw    $fp, 12($sp)
        addiu $sp, $sp, 16
        jr    $ra

# distance(length)
distance:
        addiu $sp, $sp, -56
        sw    $ra, 52($sp)
        sw    $fp, 48($sp)
        move  $fp, $sp
        sw    $a0, 56($fp)
        # width = length + 1
        lw    $v0, 56($fp)
        addiu $v0, $v0, 1
        sw    $v0, 24($fp)
        # i = 0
        li    $v0, 0
        sw    $v0, 28($fp)
        # while i < width
        b     L3
L2:
        # table[i] = i
        lw    $v0, 28($fp)
        lw    $v1, 28($fp)
        sll   $v1, $v1, 2
        la    $a0, table
        addu  $v1, $a0, $v1
        sw    $v0, 0($v1)
        # table[i * width] = i
        lw    $v0, 28($fp)
        lw    $v1, 28($fp)
        lw    $a0, 24($fp)
        mul   $v1, $v1, $a0
        sll   $v1, $v1, 2
        la    $a0, table
        addu  $v1, $a0, $v1
        sw    $v0, 0($v1)
        # i = i + 1
        lw    $v0, 28($fp)
        addiu $v0, $v0, 1
        sw    $v0, 28($fp)
L3:
        lw    $v0, 28($fp)
        lw    $v1, 24($fp)
        slt   $v0, $v0, $v1
        bne   $v0, $zero, L2
        # i = 1
        li    $v0, 1
        sw    $v0, 28($fp)
        # while i < width
        b     L5
L4:
        # j = 1
        li    $v0, 1
        sw    $v0, 32($fp)
        # while j < width
        b     L7
L6:
        # at = i * width + j
        lw    $v0, 28($fp)
        lw    $v1, 24($fp)
        mul   $v0, $v0, $v1
        lw    $v1, 32($fp)
        addu  $v0, $v0, $v1
        sw    $v0, 36($fp)
        # cost = table[at - width - 1]
        lw    $v0, 36($fp)
        lw    $v1, 24($fp)
        subu  $v0, $v0, $v1
        addiu $v0, $v0, -1
        sll   $v0, $v0, 2
        la    $v1, table
        addu  $v0, $v1, $v0
        lw    $v0, 0($v0)
        sw    $v0, 40($fp)
        # if first[i - 1] != second[j - 1]
        lw    $v0, 28($fp)
        addiu $v0, $v0, -1
        sll   $v0, $v0, 2
        la    $v1, first
        addu  $v0, $v1, $v0
        lw    $v0, 0($v0)
        lw    $v1, 32($fp)
        addiu $v1, $v1, -1
        sll   $v1, $v1, 2
        la    $a0, second
        addu  $v1, $a0, $v1
        lw    $v1, 0($v1)
        sne   $v0, $v0, $v1
        beqz  $v0, L8
        # cost = cost + 1
        lw    $v0, 40($fp)
        addiu $v0, $v0, 1
        sw    $v0, 40($fp)
L8:
        # cost = smaller(cost, table[at - 1] + 1)
        lw    $v0, 36($fp)
        addiu $v0, $v0, -1
        sll   $v0, $v0, 2
        la    $v1, table
        addu  $v0, $v1, $v0
        lw    $v0, 0($v0)
        addiu $v0, $v0, 1
        move  $a1, $v0
        lw    $v0, 40($fp)
        move  $a0, $v0
        jal   smaller
        sw    $v0, 40($fp)
        # table[at] = smaller(cost, table[at - width] + 1)
        lw    $v0, 36($fp)
        lw    $v1, 24($fp)
        subu  $v0, $v0, $v1
        sll   $v0, $v0, 2
        la    $v1, table
        addu  $v0, $v1, $v0
        lw    $v0, 0($v0)
        addiu $v0, $v0, 1
        move  $a1, $v0
        lw    $v0, 40($fp)
        move  $a0, $v0
        jal   smaller
        lw    $v1, 36($fp)
        sll   $v1, $v1, 2
        la    $a0, table
        addu  $v1, $a0, $v1
        sw    $v0, 0($v1)
        # j = j + 1
        lw    $v0, 32($fp)
        addiu $v0, $v0, 1
        sw    $v0, 32($fp)
L7:
        lw    $v0, 32($fp)
        lw    $v1, 24($fp)
        slt   $v0, $v0, $v1
        bne   $v0, $zero, L6
        # i = i + 1
        lw    $v0, 28($fp)
        addiu $v0, $v0, 1
        sw    $v0, 28($fp)
L5:
        lw    $v0, 28($fp)
        lw    $v1, 24($fp)
        slt   $v0, $v0, $v1
        bne   $v0, $zero, L4
        # return table[length * width + length]
        lw    $v0, 56($fp)
        lw    $v1, 24($fp)
        mul   $v0, $v0, $v1
        lw    $v1, 56($fp)
        addu  $v0, $v0, $v1
        sll   $v0, $v0, 2
        la    $v1, table
        addu  $v0, $v1, $v0
        lw    $v0, 0($v0)
        move  $sp, $fp
        lw    $ra, 52($sp)
        lw    $fp, 48($sp)
        addiu $sp, $sp, 56
        jr    $ra

# run(rounds)
run:
        addiu $sp, $sp, -48
        sw    $ra, 44($sp)
        sw    $fp, 40($sp)
        move  $fp, $sp
        sw    $a0, 48($fp)
        # checksum = 0
        li    $v0, 0
        sw    $v0, 24($fp)
        # while rounds > 0
        b     L10
L9:
        # i = 0
        li    $v0, 0
        sw    $v0, 28($fp)
        # while i < 24
        b     L12
L11:
        # first[i] = next_random() % 4
        jal   next_random
        li    $v1, 4
        div   $v0, $v1
        mfhi  $v0
        lw    $v1, 28($fp)
        sll   $v1, $v1, 2
        la    $a0, first
        addu  $v1, $a0, $v1
        sw    $v0, 0($v1)
        # second[i] = next_random() % 4
        jal   next_random
        li    $v1, 4
        div   $v0, $v1
        mfhi  $v0
        lw    $v1, 28($fp)
        sll   $v1, $v1, 2
        la    $a0, second
        addu  $v1, $a0, $v1
        sw    $v0, 0($v1)
        # i = i + 1
        lw    $v0, 28($fp)
        addiu $v0, $v0, 1
        sw    $v0, 28($fp)
L12:
        lw    $v0, 28($fp)
        li    $v1, 24
        slt   $v0, $v0, $v1
        bne   $v0, $zero, L11
        # edits = distance(24)
        li    $v0, 24
        move  $a0, $v0
        jal   distance
        sw    $v0, 32($fp)
        # checksum = (checksum * 31 + edits) % 1000003
        lw    $v0, 24($fp)
        li    $v1, 31
        mul   $v0, $v0, $v1
        lw    $v1, 32($fp)
        addu  $v0, $v0, $v1
        li    $v1, 1000003
        div   $v0, $v1
        mfhi  $v0
        sw    $v0, 24($fp)
        # rounds = rounds - 1
        lw    $v0, 48($fp)
        addiu $v0, $v0, -1
        sw    $v0, 48($fp)
L10:
        lw    $v0, 48($fp)
        li    $v1, 0
        slt   $v0, $v1, $v0
        bne   $v0, $zero, L9
        # return checksum
        lw    $v0, 24($fp)
        move  $sp, $fp
        lw    $ra, 44($sp)
        lw    $fp, 40($sp)
        addiu $sp, $sp, 48
        jr    $ra
