# Solves N random knapsack problems of 16 items. Prints a checksum of the best values.
# In the style of a first course compiler: every temporary and argument is pushed and popped
# through $sp, and locals are reached through $fp.
        .data
seed:   .word 42
best:   .space 404

        .text
        .globl main
main:   li    $v0, 5
        syscall
        addiu $sp, $sp, -4
        sw    $v0, 0($sp)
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
        addiu $sp, $sp, -4
        sw    $ra, 0($sp)
        addiu $sp, $sp, -4
        sw    $fp, 0($sp)
        move  $fp, $sp
        # seed = (seed * 1105 + 12345) % 65521
        lw    $t0, seed
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1105
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        mul   $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 12345
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        addu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 65521
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        div   $t0, $t1
        mfhi  $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, seed
        # return seed
        lw    $t0, seed
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $v0, 0($sp)
        addiu $sp, $sp, 4
        j     next_random_return
next_random_return:
        move  $sp, $fp
        lw    $fp, 0($sp)
        addiu $sp, $sp, 4
        lw    $ra, 0($sp)
        addiu $sp, $sp, 4
        jr    $ra

# larger(a, b)
larger:
        addiu $sp, $sp, -4
        sw    $ra, 0($sp)
        addiu $sp, $sp, -4
        sw    $fp, 0($sp)
        move  $fp, $sp
        # if a > b
        lw    $t0, 12($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        slt   $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        beqz  $t0, L1
        # return a
        lw    $t0, 12($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $v0, 0($sp)
        addiu $sp, $sp, 4
        j     larger_return
L1:
        # return b
        lw    $t0, 8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $v0, 0($sp)
        addiu $sp, $sp, 4
        j     larger_return
larger_return:
        move  $sp, $fp
        lw    $fp, 0($sp)
        addiu $sp, $sp, 4
        lw    $ra, 0($sp)
        addiu $sp, $sp, 4
        jr    $ra

# add_item(weight, value)
add_item:
        addiu $sp, $sp, -4
        sw    $ra, 0($sp)
        addiu $sp, $sp, -4
        sw    $fp, 0($sp)
        move  $fp, $sp
        addiu $sp, $sp, -4
        # room = 100
        li    $t0, 100
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -4($fp)
        # while room > weight - 1
L2:
        lw    $t0, -4($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 12($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        subu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        slt   $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        beqz  $t0, L3
        # best[room] = larger(best[room], best[room - weight] + value)
        lw    $t0, -4($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sll   $t0, $t0, 2
        la    $t1, best
        addu  $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, -4($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sll   $t0, $t0, 2
        la    $t1, best
        addu  $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($t0)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, -4($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 12($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        subu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sll   $t0, $t0, 2
        la    $t1, best
        addu  $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($t0)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        addu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        jal   larger
        addiu $sp, $sp, 8
        addiu $sp, $sp, -4
        sw    $v0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t1, 0($t0)
        # room = room - 1
        lw    $t0, -4($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        subu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -4($fp)
        j     L2
L3:
        # return best[100]
        li    $t0, 100
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sll   $t0, $t0, 2
        la    $t1, best
        addu  $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($t0)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $v0, 0($sp)
        addiu $sp, $sp, 4
        j     add_item_return
add_item_return:
        move  $sp, $fp
        lw    $fp, 0($sp)
        addiu $sp, $sp, 4
        lw    $ra, 0($sp)
        addiu $sp, $sp, 4
        jr    $ra

# run(rounds)
run:
        addiu $sp, $sp, -4
        sw    $ra, 0($sp)
        addiu $sp, $sp, -4
        sw    $fp, 0($sp)
        move  $fp, $sp
        addiu $sp, $sp, -16
        # checksum = 0
        li    $t0, 0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -4($fp)
        # while rounds > 0
L4:
        lw    $t0, 8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        slt   $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        beqz  $t0, L5
        # i = 0
        li    $t0, 0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -8($fp)
        # while i < 101
L6:
        lw    $t0, -8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 101
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        slt   $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        beqz  $t0, L7
        # best[i] = 0
        lw    $t0, -8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sll   $t0, $t0, 2
        la    $t1, best
        addu  $t0, $t1, $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t1, 0($t0)
        # i = i + 1
        lw    $t0, -8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        addu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -8($fp)
        j     L6
L7:
        # i = 0
        li    $t0, 0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -8($fp)
        # while i < 16
L8:
        lw    $t0, -8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 16
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        slt   $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        beqz  $t0, L9
        # weight = next_random() % 30 + 1
        jal   next_random
        addiu $sp, $sp, -4
        sw    $v0, 0($sp)
        li    $t0, 30
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        div   $t0, $t1
        mfhi  $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        addu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -12($fp)
        # value = add_item(weight, next_random() % 100)
        lw    $t0, -12($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        jal   next_random
        addiu $sp, $sp, -4
        sw    $v0, 0($sp)
        li    $t0, 100
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        div   $t0, $t1
        mfhi  $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        jal   add_item
        addiu $sp, $sp, 8
        addiu $sp, $sp, -4
        sw    $v0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -16($fp)
        # checksum = (checksum * 31 + value) % 1000003
        lw    $t0, -4($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 31
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        mul   $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, -16($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        addu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1000003
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        div   $t0, $t1
        mfhi  $t0
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -4($fp)
        # i = i + 1
        lw    $t0, -8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        addu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, -8($fp)
        j     L8
L9:
        # rounds = rounds - 1
        lw    $t0, 8($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        li    $t0, 1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t1, 0($sp)
        addiu $sp, $sp, 4
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        subu  $t0, $t0, $t1
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $t0, 0($sp)
        addiu $sp, $sp, 4
        sw    $t0, 8($fp)
        j     L4
L5:
        # return checksum
        lw    $t0, -4($fp)
        addiu $sp, $sp, -4
        sw    $t0, 0($sp)
        lw    $v0, 0($sp)
        addiu $sp, $sp, 4
        j     run_return
run_return:
        move  $sp, $fp
        lw    $fp, 0($sp)
        addiu $sp, $sp, 4
        lw    $ra, 0($sp)
        addiu $sp, $sp, 4
        jr    $ra
