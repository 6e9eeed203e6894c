# Old compilers save $ra with `sd`, although it has no next register.
main:   subu    $sp, $sp, 8
        sd      $ra, 0($sp)
        li      $ra, 0
        ld      $ra, 0($sp)
        addu    $sp, $sp, 8
        j       $ra

#> options: --dialect spim
