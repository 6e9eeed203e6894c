# SPIM's text is writable. What was printed before the store is not printed again.
main:   li      $a0, 1
        li      $v0, 1
        syscall
        lw      $t0, model
        sw      $t0, patch
patch:  nop
        syscall
        jr      $ra
model:  li      $a0, 2

#> output: 12
#> options: --dialect spim
#> interprets at most: 10
