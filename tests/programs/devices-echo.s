# The polled keyboard and console, which `auto` turns on by itself.
main:   lui     $t0, 0xffff
key:    lw      $t1, 0($t0)
        andi    $t1, $t1, 1
        beqz    $t1, key
        lw      $t2, 4($t0)
        beq     $t2, '.', done
wait:   lw      $t1, 8($t0)
        andi    $t1, $t1, 1
        beqz    $t1, wait
        addi    $t2, $t2, -32
        sb      $t2, 12($t0)
        b       key
done:

#> input: echo.
#> output: ECHO
#> interprets at most: 70
