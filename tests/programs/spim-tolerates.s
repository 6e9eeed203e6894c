# SPIM lets a string hold a line ending, and an instruction stand in .data.
        .data
text:   .asciiz "a
b"
        nop
        .text
main:   la      $a0, text
        li      $v0, 4
        syscall
        jr      $ra

#> options: --dialect spim
#> output: a\nb
#> says: warning: this instruction is in a data segment
