# Meant to sum an array, but has a bug on purpose: the index is not multiplied by 4.
        .data
values: .word 3, 1, 4, 1, 5
        .text
main:   li    $t0, 0                # index
        li    $a0, 0                # sum
next:   lw    $t1, values($t0)
        add   $a0, $a0, $t1
        addi  $t0, $t0, 1
        blt   $t0, 5, next
        li    $v0, 1                # print_int
        syscall
        li    $v0, 10               # exit
        syscall
