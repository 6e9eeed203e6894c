# The craps point, kept in $t1 across a call. It is reported once, with both lines.
main:   li      $s0, 3
again:  li      $t1, 4
        jal     throw
        add     $a0, $t1, $v0
        addi    $s0, $s0, -1
        bgtz    $s0, again
        li      $v0, 10
        syscall
throw:  li      $t1, 6
        move    $v0, $t1
        jr      $ra

#> options: --sanitize
#> says: warning: $t1 is read after a call that overwrote it
#> says: @:5
#> says: @:10
