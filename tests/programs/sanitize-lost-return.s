# A call overwrites $ra.
main:   jal     outer
        li      $v0, 10
        syscall
outer:  jal     inner
        jr      $ra
inner:  jr      $ra

#> options: --sanitize --max-steps 50
#> limit: steps
#> says: warning: `outer` does not return to its caller at @:2
#> says: @:6
#> says: $ra was last set here\n  --> @:5
