# An unclosed string does not swallow the next one.
        .data
first:  .asciiz "one
second: .asciiz "two"

#> rejected: is not closed
#> line: 3
#> says: @:3:17
