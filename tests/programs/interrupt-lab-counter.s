# The Digital Lab Sim's counter interrupts once in 30 instructions of user text, with bit 10 of Cause.
# The loop below runs 3,000 of them.
        .text
main:   lui   $s2, 0xffff
        li    $t0, 1500
        li    $t1, 1
        sb    $t1, 0x13($s2)
count:  addiu $t0, $t0, -1
        bnez  $t0, count
        sb    $zero, 0x13($s2)
        move  $a0, $s0
        li    $v0, 1
        syscall
        lbu   $a0, 0xffff0014
        syscall
        li    $v0, 10
        syscall

        .ktext 0x80000180
        mfc0  $k0, $13
        srl   $k0, $k0, 10
        addu  $s0, $s0, $k0
        mtc0  $zero, $13
        eret

#> output: 1000
#> interprets at most: 4000
