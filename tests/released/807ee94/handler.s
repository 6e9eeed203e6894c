        .globl  __start
__start:
        li      $a0, 5
        li      $v0, 1
        syscall
        li      $v0, 10
        syscall
