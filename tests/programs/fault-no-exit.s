# Code that nothing called cannot return.
        li      $v0, 0
        jr      $ra

#> fault: 0x00000000, where there is no instruction
#> line: 3
#> says: li $v0, 10
