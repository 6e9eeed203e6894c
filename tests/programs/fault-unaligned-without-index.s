# There is no index here, so no tip may speak of one.
        .data
pair:   .word   1, 2
        .text
main:   la      $t0, pair
        lw      $t1, 2($t0)

#> fault: not a multiple of 4
#> line: 6
#> says: an offset counts bytes
#> never says: array index
