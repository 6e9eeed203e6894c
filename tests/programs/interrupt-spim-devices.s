# In SPIM a request waits in Cause until Status allows it: bit 11 for the keyboard and bit 10 for the console.
# Enabling the console, which is ready, asks at once. The handler prints Cause, and echoes the key.
        .text
        .globl main
main:   lui   $s2, 0xffff
        li    $t1, 2
        sw    $t1, 0($s2)
        mfc0  $t0, $12
        ori   $t0, $t0, 1
        mtc0  $t0, $12
key:    beqz  $s0, key
        sw    $t1, 8($s2)
ready:  blt   $s0, 3, ready
        li    $v0, 10
        syscall

        .ktext 0x80000180
        mfc0  $a0, $13
        li    $v0, 1
        syscall
        addiu $s0, $s0, 1
        andi  $k0, $a0, 0x800
        beqz  $k0, console
        lw    $s3, 4($s2)
        eret
console:
        sw    $s3, 12($s2)
        eret

#> options: --dialect spim --devices
#> input: k
#> output: 20481024k1024k
#> interprets at most: 60000
