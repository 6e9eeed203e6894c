# A buffer after a string is not aligned.
        .data
        .asciiz "ab"
buffer: .space  8
        .text
        sw      $zero, buffer

#> status: 70
#> says: p.s:6
#> says: `buffer` is not aligned: put `.align 2` before it
