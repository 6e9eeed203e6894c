# Loops that native code does a vector at a time: across pages, in both directions, and overlapping
# so that a copy must repeat itself. Each is followed by a checksum. The last runs off the data.
        .data
bytes:  .space  10000
        .text
main:   li      $t0, 3
        li      $t1, 7
fill:   sb      $t1, bytes($t0)
        addi    $t0, $t0, 1
        blt     $t0, 9001, fill
        jal     check

        li      $t0, 0
count:  sw      $t0, bytes($t0)
        addi    $t0, $t0, 4
        blt     $t0, 6000, count
        la      $t0, bytes+5000
        la      $t1, bytes
up:     lw      $t2, ($t0)
        sw      $t2, 4($t0)
        addi    $t0, $t0, -4
        bge     $t0, $t1, up
        jal     check

        la      $t0, bytes+100
        addi    $t1, $t0, 4500
repeat: lb      $t2, ($t0)
        sb      $t2, 15($t0)
        addi    $t0, $t0, 1
        bne     $t0, $t1, repeat
        jal     check

        li      $t0, 4000
down:   lh      $t2, bytes+5002($t0)
        sh      $t2, bytes($t0)
        addi    $t0, $t0, -2
        bgtz    $t0, down
        jal     check

        la      $t0, bytes
        li      $t1, 0x10500000
clear:  sw      $zero, ($t0)
        addi    $t0, $t0, 4
        bne     $t0, $t1, clear

check:  addu    $a0, $t0, $t2
        li      $t0, 0
sum:    lw      $t1, bytes($t0)
        mul     $a0, $a0, 31
        addu    $a0, $a0, $t1
        addi    $t0, $t0, 4
        blt     $t0, 10000, sum
        li      $v0, 1
        syscall
        li      $a0, ' '
        li      $v0, 11
        syscall
        jr      $ra

#> options: --dialect mars
#> output: 1275083081 -1269043159 -846496011 1170205757 
#> fault: 0x10400000, which is not the program's memory
#> line: 42
