# mipsy takes a string over two lines, `09`, and a remainder with no spaces.
N = 7
REST = 2*N%4*3+47%N
        .data
words:  .asciiz "one
two"
        .text
main:   la      $a0, words
        li      $v0, 4
        syscall
        li      $a0, 09
        li      $v0, 1
        syscall
        li      $a0, REST
        syscall
        li      $v0, 0
        jr      $ra

#> options: --dialect mipsy
#> output: one\ntwo911
