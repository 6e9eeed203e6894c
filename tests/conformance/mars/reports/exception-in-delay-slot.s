# MARS makes the jump after an exception in its delay slot, so the handler never runs.
        .text
main:   j       there
        teq     $zero, $zero
        li      $a0, 1
there:  li      $v0, 1
        syscall
        mfc0    $a0, $14
        li      $v0, 34
        syscall
        mfc0    $a0, $13
        syscall
        li      $v0, 10
        syscall
        .ktext  0x80000180
        li      $a0, 7
        mfc0    $k0, $14
        addiu   $k0, $k0, 4
        mtc0    $k0, $14
        eret

#> options: --dialect mars --delay-slots
#> output: 00x004000040x00000034
#> interprets at most: 20
#> guesses wrong at most: 1
