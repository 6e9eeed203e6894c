# SPIM takes an integer register's number in `s.s`, and leaves `.space` in text empty.
        .data
cell:   .word   0
        .text
main:   li.s    $f6, 2.5
        s.s     $a2, cell
        l.s     $f12, cell
        li      $v0, 2
        syscall
        la      $a0, after
        la      $t0, gap
        subu    $a0, $a0, $t0
        li      $v0, 1
        syscall
        jr      $ra
gap:    .space  64
after:  nop

#> options: --dialect spim
#> output: 2.5000000064
