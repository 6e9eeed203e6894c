# An unclosed string does not swallow the next one.
        .data
first:  .asciiz "one
second: .asciiz "two"

#> status: 65
#> says: p.s:3:17
#> says: is not closed
