# A named dialect refuses the others' syntax.
SIZE = 4
main:   push    $t0

#> options: --dialect mars
#> rejected: does not have `NAME = value`
#> line: 2
#> says: the mars dialect does not have `push`
