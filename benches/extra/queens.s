# Counts the ways to place eight queens N times, each with one random square forbidden.
# Prints the total.
        .data
seed:   .word 42
forbidden:
        .word 0
board:  .space 32                   # the column of the queen in each row

        .text
        .globl main
main:   li    $v0, 5
        syscall
        move  $s0, $v0              # rounds left
        li    $s1, 0                # total
next_round:
        blez  $s0, report
        jal   random
        andi  $v0, $v0, 63
        sw    $v0, forbidden
        li    $a0, 0
        jal   solve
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

# Returns the number of ways to fill the rows from $a0 down.
solve:
        addi  $sp, $sp, -16
        sw    $ra, 12($sp)
        sw    $s0, 8($sp)
        sw    $s1, 4($sp)
        sw    $s2, 0($sp)
        li    $s2, 1                # ways
        beq   $a0, 8, solved
        li    $s2, 0
        move  $s0, $a0              # row
        li    $s1, 0                # column
try_column:
        bge   $s1, 8, solved
        move  $a0, $s0
        move  $a1, $s1
        jal   is_safe
        beqz  $v0, next_column
        sll   $t0, $s0, 2
        sw    $s1, board($t0)
        addi  $a0, $s0, 1
        jal   solve
        add   $s2, $s2, $v0
next_column:
        addi  $s1, $s1, 1
        j     try_column
solved: move  $v0, $s2
        lw    $s2, 0($sp)
        lw    $s1, 4($sp)
        lw    $s0, 8($sp)
        lw    $ra, 12($sp)
        addi  $sp, $sp, 16
        jr    $ra

# Returns whether a queen may stand at row $a0, column $a1.
is_safe:
        sll   $t0, $a0, 3
        add   $t0, $t0, $a1
        lw    $t1, forbidden
        beq   $t0, $t1, unsafe
        li    $t0, 0                # i
check_row:
        bge   $t0, $a0, safe
        sll   $t1, $t0, 2
        lw    $t1, board($t1)
        beq   $t1, $a1, unsafe
        sub   $t1, $t1, $a1
        abs   $t1, $t1
        sub   $t2, $a0, $t0
        beq   $t1, $t2, unsafe
        addi  $t0, $t0, 1
        j     check_row
safe:   li    $v0, 1
        jr    $ra
unsafe: li    $v0, 0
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
