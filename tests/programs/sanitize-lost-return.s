# A call overwrites $ra.
main:   jal     outer
        li      $v0, 10
        syscall
outer:  jal     inner
        jr      $ra
inner:  jr      $ra

#> options: --sanitize --max-steps 50
#> status: 124
#> says: warning: `outer` does not return to its caller at p.s:2
#> says: p.s:6
#> says: $ra was last set here\n  --> p.s:5
