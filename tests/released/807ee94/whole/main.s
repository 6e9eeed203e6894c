        .include "text.s"
main:   la      $a0, hello
        li      $v0, 4
        syscall
        li      $v0, 5
        syscall
        add     $a0, $v0, $v0
        li      $v0, 1
        syscall
        li      $v0, 10
        syscall
