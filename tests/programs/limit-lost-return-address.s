# The loop that an unsaved $ra causes is explained at the step limit.
main:   jal     outer
        li      $v0, 10
        syscall
outer:  jal     inner
        jr      $ra
inner:  jr      $ra

#> options: --max-steps 100000
#> limit: 100000 steps
#> says: @:6
#> says: this call overwrites $ra\n  --> @:5
