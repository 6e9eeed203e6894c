# A loop that fills an array keeps its counter in the frame, and the frame is still right after it.
        .data
array:  .space  64
        .text
main:   addiu   $sp, $sp, -96
        la      $s4, array
        sw      $zero, 8($sp)
fill:   lw      $t5, 8($sp)
        bge     $t5, 15, done
        sll     $t5, $t5, 2
        sw      $t5, 0($sp)
        add     $t6, $s4, $t5
        sw      $zero, ($t6)
        lw      $t5, 8($sp)
        addi    $t5, $t5, 1
        sw      $t5, 8($sp)
        b       fill
done:   li      $v1, 32767
        lw      $t3, 0($v1)

#> options: --dialect mipsy --no-warnings
#> fault: not a multiple of 4
#> line: 19
