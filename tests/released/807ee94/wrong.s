        .globl  main
main:   jal     greet
        li      $v0, 5
        syscall
        addi    $a0, $v0, 4
        li      $v0, 1
        syscall
        li      $v0, 10
        syscall
swap:   lw      $t0, ($a0)
        lw      $s1, 4($a0)
        sw      $s1, ($a0)
        sw      $t0, 4($a0)
        move    $v0, $a1
        jr      $ra
