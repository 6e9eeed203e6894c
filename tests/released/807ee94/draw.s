# Prints a random number below 3, and faults if it is 0.
main:   li      $a0, 0
        li      $a1, 3
        li      $v0, 42
        syscall
        teqi    $a0, 0
        jal     show
        li      $v0, 10
        syscall
show:   li      $v0, 1
        syscall
        jr      $ra
