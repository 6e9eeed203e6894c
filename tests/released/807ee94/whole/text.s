        .data
hello:  .asciiz "hello "
        .text
