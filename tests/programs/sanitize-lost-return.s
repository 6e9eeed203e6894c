# A call overwrites $ra.
main:   jal     outer
        li      $v0, 10
        syscall
outer:  jal     inner
        jr      $ra
inner:  jr      $ra

#> options: --sanitize --max-steps 50
#> limit: steps
#> says: warning: `outer` cannot return
#> says: @:6
#> says: this call overwrites $ra\n  --> @:5
