main:   jr      $ra
