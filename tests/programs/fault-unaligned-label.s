# A buffer after a string is not aligned.
        .data
        .asciiz "ab"
buffer: .space  8
        .text
        sw      $zero, buffer

#> fault: is not a multiple of 4
#> line: 6
#> says: `buffer` is not aligned: put `.align 2` before it
