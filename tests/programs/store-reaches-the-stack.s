# A store to label + index that lands on a stack slot is seen by the next load of that slot.
        .data
array:  .word   0
index:  .word   0
        .text
main:   addi    $sp, $sp, -4
        li      $v0, 5
        syscall
        la      $t0, array
        subu    $t0, $sp, $t0
        mul     $t0, $t0, $v0
        li      $t1, 3
        sw      $zero, ($sp)
again:  sw      $t1, array($t0)
        lw      $a0, ($sp)
        li      $v0, 1
        syscall
        addi    $t1, $t1, -1
        bgtz    $t1, again

#> input: 1\n
#> output: 321
#> interprets at most: 50
