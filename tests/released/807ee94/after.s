# Prints the first six bytes of the file.
        .globl  greet
greet:  la      $a0, name
        li      $a1, 0
        li      $v0, 13
        syscall
        move    $a0, $v0
        la      $a1, pair
        li      $a2, 6
        li      $v0, 14
        syscall
        la      $a0, pair
        li      $v0, 4
        syscall
        jr      $ra
