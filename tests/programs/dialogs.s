# Dialogs use the terminal; the end of input is Cancel.
        .data
ask:    .asciiz "n?"
        .text
        li      $s0, 4
again:  la      $a0, ask
        li      $v0, 51
        syscall
        add     $a1, $a1, $a0
        la      $a0, ask
        li      $v0, 56
        syscall
        addi    $s0, $s0, -1
        bgtz    $s0, again

#> input: 12\nx\n\n
#> output: n?\nn?12\nn?\nn?-1\nn?\nn?-3\nn?\nn?-2\n
