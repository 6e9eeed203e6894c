        .globl  main
main:   jal     greet
        li      $v0, 5
        syscall
        add     $a0, $v0, $v0
        li      $v0, 1
        syscall
        li      $v0, 10
        syscall
swap:   lw      $t0, ($a0)
        lw      $t1, 4($a0)
        sw      $t1, ($a0)
        sw      $t0, 4($a0)
        move    $v0, $a1
        jr      $ra
