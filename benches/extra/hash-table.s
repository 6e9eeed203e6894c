# N times, counts 700 random keys in a hash table with linear probing, then looks up 700 more.
# Prints a checksum of the counts found.
        .data
seed:   .word 42
keys:   .space 4084                 # 1021 slots; 0 is empty
counts: .space 4084

        .text
        .globl main
main:   li    $v0, 5
        syscall
        move  $s0, $v0              # rounds left
        li    $s1, 0                # checksum
next_round:
        blez  $s0, report
        li    $t0, 0
clear:  sw    $zero, keys($t0)
        sw    $zero, counts($t0)
        addi  $t0, $t0, 4
        blt   $t0, 4084, clear
        li    $s2, 0
insert_next:
        jal   random
        andi  $a0, $v0, 4095
        addi  $a0, $a0, 1
        jal   insert
        addi  $s2, $s2, 1
        blt   $s2, 700, insert_next
        li    $s2, 0
look_up_next:
        jal   random
        andi  $a0, $v0, 4095
        addi  $a0, $a0, 1
        jal   find_slot
        lw    $t0, counts($v0)
        mul   $s1, $s1, 31
        addu  $s1, $s1, $t0
        addi  $s2, $s2, 1
        blt   $s2, 700, look_up_next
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

# Adds one to the count of the key $a0.
insert:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)
        move  $s0, $a0
        jal   find_slot
        sw    $s0, keys($v0)
        lw    $t0, counts($v0)
        addi  $t0, $t0, 1
        sw    $t0, counts($v0)
        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra

# Returns the byte offset of the slot that holds the key $a0, or of the empty one where it belongs.
find_slot:
        li    $t1, 1021
        mul   $t0, $a0, 7919
        div   $t0, $t1
        mfhi  $t0                   # slot
probe:  sll   $v0, $t0, 2
        lw    $t2, keys($v0)
        beqz  $t2, found
        beq   $t2, $a0, found
        addi  $t0, $t0, 1
        div   $t0, $t1
        mfhi  $t0
        j     probe
found:  jr    $ra

# Returns a number from 0 to 65535.
random: lw    $t0, seed
        li    $t1, 1664525
        mul   $t0, $t0, $t1
        li    $t1, 1013904223
        addu  $t0, $t0, $t1
        sw    $t0, seed
        srl   $v0, $t0, 16
        jr    $ra
