# Reads n and prints n!. A word holds the answer up to 12!; beyond that it wraps.

        .data
prompt: .asciiz "n? "

        .text
        .globl main
main:
        la    $a0, prompt
        li    $v0, 4                # print_string
        syscall
        li    $v0, 5                # read_int
        syscall

        move  $a0, $v0
        jal   factorial

        move  $a0, $v0
        li    $v0, 1                # print_int
        syscall
        li    $a0, 10               # newline
        li    $v0, 11               # print_char
        syscall
        li    $v0, 10               # exit
        syscall

# Works out n! by recursion.
#   $a0: n
#   Returns $v0: n!, or 1 if n is below 2
factorial:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)

        li    $v0, 1
        blt   $a0, 2, factorial_return
        move  $s0, $a0
        addi  $a0, $a0, -1
        jal   factorial
        mul   $v0, $v0, $s0

factorial_return:
        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra
