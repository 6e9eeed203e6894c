# Stores of parts of words, by instructions and by a service, and writes that depend on a condition.
        .data
bytes:  .word 0x11223344, 0x55667788, 0
        .text
        la    $a0, bytes
        li    $t0, 0xaabbccdd
        swl   $t0, 2($a0)
        swr   $t0, 6($a0)
        sh    $t0, 10($a0)
        lwl   $t1, 1($a0)
        movn  $t2, $t0, $zero
        movz  $t3, $t0, $zero
        bltzal $a0, next
next:   sc    $t0, 8($a0)
        mul   $t4, $t0, $t1
        div   $t1, $t0
        li    $a1, 6
        li    $v0, 8
        syscall
        li    $v0, 10
        syscall
