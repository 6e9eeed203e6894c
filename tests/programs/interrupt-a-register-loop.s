# The main loop touches no memory and calls no service, and is still interrupted for each key.
# As in MARS, Cause has bit 8 and code 0, and EPC is an instruction of the loop.
        .text
main:   lui   $t0, 0xffff
        li    $t1, 2
        sw    $t1, ($t0)
spin:   addiu $s1, $s1, 1
        blt   $s0, 3, spin
done:   li    $v0, 10
        syscall

        .ktext 0x80000180
        move  $k1, $at
        mfc0  $a0, $13
        li    $v0, 34
        syscall
        mfc0  $k0, $14
        la    $a0, spin
        tltu  $k0, $a0
        la    $a0, done
        tgeu  $k0, $a0
        lw    $a0, 0xffff0004
        li    $v0, 11
        syscall
        addiu $s0, $s0, 1
        move  $at, $k1
        eret

#> input: xyz
#> output: 0x00000100x0x00000100y0x00000100z
#> interprets at most: 40000
