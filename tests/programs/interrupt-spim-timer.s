# Count reaching Compare sets bit 15 of Cause, and writing Compare clears it.
        .text
        .globl main
main:   mtc0  $zero, $9
        li    $t0, 2
        mtc0  $t0, $11
        mfc0  $t0, $12
        ori   $t0, $t0, 1
        mtc0  $t0, $12
wait:   beqz  $s0, wait
        li    $v0, 10
        syscall

        .ktext 0x80000180
        mfc0  $a0, $13
        li    $v0, 1
        syscall
        mtc0  $zero, $11
        mfc0  $a0, $13
        syscall
        li    $s0, 1
        eret

#> options: --dialect spim --devices
#> output: 327680
#> interprets at most: 10000000
