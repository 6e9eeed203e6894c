        .data
values: .space  400
        .text
main:   li      $t0, 0                  # the offset
loop:   lw      $t1, values($t0)
        add     $a0, $a0, $t1
        addi    $t0, $t0, 4
        blt     $t0, 400, loop
        li      $v0, 1                  # print the sum
        syscall
        li      $v0, 10
        syscall
