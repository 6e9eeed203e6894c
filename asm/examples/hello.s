# Prints a greeting.

        .data
greeting:
        .asciiz "Hello, world!\n"

        .text
        .globl main
main:
        la    $a0, greeting
        li    $v0, 4                # print_string
        syscall
        li    $v0, 10               # exit
        syscall
