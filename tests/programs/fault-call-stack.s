# A fault names its line, its values and the calls in progress.
main:   li      $a0, 0x7fffffff
        jal     outer
outer:  jal     inner
inner:  addi    $v0, $a0, 1

#> fault: arithmetic overflow
#> line: 5
#> says: $a0 is 2147483647
#> says: in inner, called from @:4
#> says: in outer, called from @:3
#> says: addiu
