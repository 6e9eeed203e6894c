# N times, maps a function over 100 random numbers and insertion-sorts them with a comparator,
# both picked from tables. Prints a checksum of the sorted arrays.
        .text
        .globl main
main:   li    $v0, 5
        syscall
        move  $s0, $v0              # rounds left
        li    $s1, 0                # checksum
next_round:
        blez  $s0, report
        li    $s2, 0
fill:   jal   random
        sw    $v0, array($s2)
        addi  $s2, $s2, 4
        blt   $s2, 400, fill
        la    $a0, array
        li    $a1, 100
        andi  $t0, $s0, 1
        sll   $t0, $t0, 2
        lw    $a2, mappers($t0)
        jal   map
        la    $a0, array
        li    $a1, 100
        rem   $t0, $s0, 3
        sll   $t0, $t0, 2
        lw    $a2, comparators($t0)
        jal   sort
        li    $t0, 0
fold:   lw    $t1, array($t0)
        mul   $s1, $s1, 31
        addu  $s1, $s1, $t1
        addi  $t0, $t0, 4
        blt   $t0, 400, fold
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

# Replaces each of the $a1 words at $a0 by what the function $a2 makes of it.
map:
        addi  $sp, $sp, -16
        sw    $ra, 12($sp)
        sw    $s0, 8($sp)
        sw    $s1, 4($sp)
        sw    $s2, 0($sp)
        move  $s0, $a0
        move  $s1, $a1
        move  $s2, $a2
map_next:
        blez  $s1, mapped
        lw    $a0, 0($s0)
        jalr  $s2
        sw    $v0, 0($s0)
        addi  $s0, $s0, 4
        addi  $s1, $s1, -1
        j     map_next
mapped:
        lw    $s2, 0($sp)
        lw    $s1, 4($sp)
        lw    $s0, 8($sp)
        lw    $ra, 12($sp)
        addi  $sp, $sp, 16
        jr    $ra

# Sorts the $a1 words at $a0 by the comparator $a2.
sort:
        addi  $sp, $sp, -28
        sw    $ra, 24($sp)
        sw    $s0, 20($sp)
        sw    $s1, 16($sp)
        sw    $s2, 12($sp)
        sw    $s3, 8($sp)
        sw    $s4, 4($sp)
        sw    $s5, 0($sp)
        move  $s0, $a0
        move  $s1, $a1
        move  $s2, $a2
        li    $s3, 1                # i
sort_next:
        bge   $s3, $s1, sorted
        sll   $s4, $s3, 2
        add   $s4, $s0, $s4         # the gap
        lw    $s5, 0($s4)           # the value to place
shift:  beq   $s4, $s0, place
        lw    $a0, -4($s4)
        move  $a1, $s5
        jalr  $s2
        blez  $v0, place
        lw    $t0, -4($s4)
        sw    $t0, 0($s4)
        addi  $s4, $s4, -4
        j     shift
place:  sw    $s5, 0($s4)
        addi  $s3, $s3, 1
        j     sort_next
sorted:
        lw    $s5, 0($sp)
        lw    $s4, 4($sp)
        lw    $s3, 8($sp)
        lw    $s2, 12($sp)
        lw    $s1, 16($sp)
        lw    $s0, 20($sp)
        lw    $ra, 24($sp)
        addi  $sp, $sp, 28
        jr    $ra

halve:  sra   $v0, $a0, 1
        jr    $ra

triple: mul   $v0, $a0, 3
        jr    $ra

ascending:
        sub   $v0, $a0, $a1
        jr    $ra

descending:
        sub   $v0, $a1, $a0
        jr    $ra

by_low_byte:
        andi  $t0, $a0, 255
        andi  $t1, $a1, 255
        sub   $v0, $t0, $t1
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

        .data
seed:   .word 42
mappers:
        .word halve, triple
comparators:
        .word ascending, descending, by_low_byte
array:  .space 400
