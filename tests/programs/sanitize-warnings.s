# Outside the mipsy dialect, an unset value and an access past the heap are only warnings.
main:   li      $a0, 8
        li      $v0, 9
        syscall
        lw      $t0, 4($v0)
        sb      $zero, 7($v0)
        sb      $zero, 8($v0)
        move    $a0, $t0
        li      $v0, 1
        syscall

#> options: --sanitize
#> output: 0
#> says: past the end of the heap
#> says: @:7
#> says: @:4
#> says: $t0 is used, but is uninitialised [unset]\n  --> @:8
#> says: @:5
