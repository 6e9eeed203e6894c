# As in MARS, a program can fake a key by storing it, and a key can be loaded again after it has been read.
        .text
main:   lui   $s2, 0xffff
        li    $v0, 11
        li    $t0, 'f'
        sw    $t0, 4($s2)
        li    $t0, 1
        sw    $t0, 0($s2)
        li    $s0, 3
next:   lw    $t0, 0($s2)
        bne   $t0, 1, next
        lw    $a0, 4($s2)
        syscall
        lbu   $a0, 4($s2)
        syscall
        addiu $s0, $s0, -1
        bnez  $s0, next
        li    $v0, 10
        syscall

#> input: ab
#> output: ffaabb
#> interprets at most: 40
