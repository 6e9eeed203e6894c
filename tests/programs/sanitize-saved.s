# A routine must restore the $s registers and $sp.
main:   li      $s1, 1
        jal     careless
        li      $v0, 10
        syscall
careless:
        li      $s1, 2
        addi    $sp, $sp, -4
        jr      $ra

#> options: --sanitize
#> says: `careless` returns with $s1 changed
#> says: with $sp changed
#> says: @:7
#> says: @:8
#> says: @:9
