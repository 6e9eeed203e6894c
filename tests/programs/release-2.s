# Release 2, which no reference simulator has in full. The results are from the MIPS32 manual.
        .data
reals:  .float  2.0, 3.0, 4.0
        .text
main:   li      $t0, 0x11228344
        wsbh    $a0, $t0
        jal     show
        seh     $a0, $t0
        jal     show
        rotr    $a0, $t0, 8
        jal     show
        la      $t1, reals
        li      $t2, 8
        lwc1    $f1, 0($t1)
        lwc1    $f2, 4($t1)
        lwxc1   $f3, $t2($t1)
        nmsub.s $f4, $f1, $f2, $f3      # -(3 * 4 - 2)
        mfc1    $a0, $f4
        jal     show
        rsqrt.s $f4, $f3
        mfc1    $a0, $f4
        jal     show
        cvt.d.s $f6, $f2
        mfhc1   $a0, $f6
        jal     show
        c.lt.s  $fcc2, $f1, $f2
        cfc1    $a0, $31
        jal     show
        li      $v0, 10
        syscall
show:   li      $v0, 34
        syscall
        jr      $ra

#> output: 0x221144830xffff83440x441122830xc12000000x3f0000000x400800000x04000000
