# Every error comes in one run, each with what was probably meant.
main:   ad      $t0, $t1, $t2
        add     $t0, $t1, $tt2
        j       mian
        sll     $t0, $t1, 40
        li      $t0， 5
        lw      t0, 0($sp)

#> rejected: no instruction `ad`
#> line: 2
#> says: @:2:9
#> says: `add`
#> says: @:3:27
#> says: `$t2`
#> says: did you mean `main`?
#> says: sll $rd, $rt, 0..31
#> says: U+FF0C
#> says: type , instead
#> says: did you mean `$t0`?
