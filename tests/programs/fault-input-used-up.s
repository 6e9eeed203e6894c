# Reading past the end of the input says so.
again:  li      $v0, 5
        syscall
        b       again

#> input: 1\n2\n
#> fault: past the end of its input
#> line: 3
#> says: the input is used up
