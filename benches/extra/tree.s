# Builds N binary search trees of 500 random keys on the heap, reusing nodes through a free list.
# Prints a checksum of the keys in order.
        .data
seed:   .word 42
free_list:
        .word 0

        .text
        .globl main
main:   li    $v0, 5
        syscall
        move  $s0, $v0              # rounds left
        li    $s1, 0                # checksum
next_round:
        blez  $s0, report
        li    $s2, 0                # root
        li    $s3, 0
grow:   jal   random
        move  $a0, $s2
        move  $a1, $v0
        jal   insert
        move  $s2, $v0
        addi  $s3, $s3, 1
        blt   $s3, 500, grow
        move  $a0, $s2
        move  $a1, $s1
        jal   fold
        move  $s1, $v0
        move  $a0, $s2
        jal   release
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

# Returns a node with the key $a0. A node is three words: key, left and right.
new_node:
        move  $t0, $a0
        lw    $v0, free_list
        beqz  $v0, allocate
        lw    $t1, 4($v0)
        sw    $t1, free_list
        j     fill_node
allocate:
        li    $a0, 12
        li    $v0, 9
        syscall
fill_node:
        sw    $t0, 0($v0)
        sw    $zero, 4($v0)
        sw    $zero, 8($v0)
        jr    $ra

# Puts the key $a1 in the tree $a0. Returns the root.
insert:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)
        move  $s0, $a0
        bnez  $s0, descend
        move  $a0, $a1
        jal   new_node
        move  $s0, $v0
        j     inserted
descend:
        lw    $t0, 0($s0)
        bge   $a1, $t0, go_right
        lw    $a0, 4($s0)
        jal   insert
        sw    $v0, 4($s0)
        j     inserted
go_right:
        lw    $a0, 8($s0)
        jal   insert
        sw    $v0, 8($s0)
inserted:
        move  $v0, $s0
        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra

# Returns the checksum $a1 with the keys of the tree $a0 folded in.
fold:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)
        move  $v0, $a1
        beqz  $a0, folded
        move  $s0, $a0
        lw    $a0, 4($s0)
        jal   fold
        lw    $t0, 0($s0)
        mul   $a1, $v0, 31
        addu  $a1, $a1, $t0
        lw    $a0, 8($s0)
        jal   fold
folded:
        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra

# Puts every node of the tree $a0 on the free list.
release:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)
        beqz  $a0, released
        move  $s0, $a0
        lw    $a0, 4($s0)
        jal   release
        lw    $a0, 8($s0)
        jal   release
        lw    $t0, free_list
        sw    $t0, 4($s0)
        sw    $s0, free_list
released:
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
