# As course compilers write for MARS: values and labels in .data are words by default.
        .data
table:  100 200
        main
        .text
main:   lw      $a0, table+4
        li      $v0, 1
        syscall
        lw      $a0, table+8
        syscall

#> options: --dialect mars
#> output: 2004194304
