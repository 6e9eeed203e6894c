# Code that nothing called cannot return.
        li      $v0, 0
        jr      $ra

#> status: 70
#> says: p.s:3
#> says: li $v0, 10
