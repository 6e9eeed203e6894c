# Calls made with `la $ra` and a jump: 5! by recursion, then doubled through a pointer.
        li      $a0, 5
        la      $ra, first
        j       factorial
first:  la      $t0, double
        la      $ra, second
        jr      $t0
second: move    $a0, $v0
        li      $v0, 1
        syscall
        li      $v0, 10
        syscall

factorial:
        li      $v0, 1
        beqz    $a0, return
        addiu   $sp, $sp, -8
        sw      $ra, 4($sp)
        sw      $a0, 0($sp)
        addiu   $a0, $a0, -1
        la      $ra, back
        j       factorial
back:   lw      $a0, 0($sp)
        mul     $v0, $v0, $a0
        lw      $ra, 4($sp)
        addiu   $sp, $sp, 8
return: jr      $ra

double: add     $v0, $v0, $v0
        jr      $ra

#> output: 240
