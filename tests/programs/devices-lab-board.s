# Without MARS's lab board, its registers are plain memory.
        li      $t0, 0xffff0011
        li      $t1, 0x7d
        sb      $t1, ($t0)
        lb      $a0, ($t0)
        li      $v0, 1
        syscall

#> output: 125
#> interprets at most: 10
