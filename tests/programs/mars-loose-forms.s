# MARS passes over a colon or a word after a segment, and takes numbers as Java does.
.macro show(%1, %1)
        lw      $a0, %1
        li      $v0, 1
        syscall
        li      $a0, ' '
        li      $v0, 11
        syscall
.end_macro
        .data:
months: .word   08, 09, 010
        .data   segment
reals:  .float  010, -0, 1.5f
        .text   main
main:   show(months, reals)
        .text:
        lw      $a0, months+4
        lw      $a1, months+8
        add     $a0, $a0, $a1
        li      $v0, 1
        syscall
        li      $v0, 2
        l.s     $f12, reals
        syscall
        l.s     $f12, reals+4
        syscall
        l.s     $f12, reals+8
        syscall

#> options: --dialect mars
#> output: 8 1710.0-0.01.5
#> says: `segment` is not a number, so it is ignored
