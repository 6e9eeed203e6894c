# Snake. Steer with w, a, s and d, and eat the apples; q quits. It starts at your first key.
#
# Bitmap Display:
#   Unit width in pixels: 16
#   Unit height in pixels: 16
#   Display width in pixels: 512
#   Display height in pixels: 512
#   Base address for display: 0x10008000 ($gp)
#
# The picture is also the board: the colour of a unit says what is there.

        .eqv    KEYBOARD 0xffff0000
        .eqv    ROW 128                 # bytes in one row of 32 units
        .eqv    BOARD 4096              # bytes in the picture
        .eqv    GRASS 0x10281c
        .eqv    WALL 0x5a6478
        .eqv    BODY 0x3cb85c
        .eqv    HEAD 0xc8f078
        .eqv    APPLE 0xf04838

        .data
body:   .space  BOARD                   # a ring of the addresses of the snake's units, tail first
hello:  .asciiz "Steer with w, a, s and d; q quits.\n"
score:  .asciiz "Apples eaten: "

# $s0  the address of the head         $s3  the tail's place in the ring
# $s1  the step to the next unit       $s4  the head's place in the ring
# $s2  apples eaten                    $s5  milliseconds between moves
        .text
main:   la      $a0, hello
        li      $v0, 4
        syscall
        jal     draw_board

        addiu   $s0, $gp, 2076          # row 16, column 7
        li      $s1, 4
        li      $s2, 0
        li      $s3, 0
        li      $s4, 0
        li      $s5, 140
        sw      $s0, body
        jal     advance
        jal     advance
        jal     place_apple

        li      $t0, KEYBOARD
start:  lw      $t1, ($t0)
        andi    $t1, $t1, 1
        beqz    $t1, start

play:   jal     steer
        addu    $t0, $s0, $s1
        lw      $t0, ($t0)
        beq     $t0, APPLE, eat
        bne     $t0, GRASS, crash
        jal     advance
        lw      $t0, body($s3)          # the tail moves on too
        li      $t1, GRASS
        sw      $t1, ($t0)
        addiu   $s3, $s3, 4
        andi    $s3, $s3, 4095
rest:   move    $a0, $s5
        li      $v0, 32
        syscall
        b       play

eat:    jal     advance
        addiu   $s2, $s2, 1
        li      $a0, 84
        jal     beep
        beq     $s2, 897, finish        # the snake fills the board
        jal     place_apple
        ble     $s5, 60, rest
        addiu   $s5, $s5, -4
        b       rest

crash:  li      $t0, APPLE
        sw      $t0, ($s0)
        li      $a0, 43
        jal     beep
finish: la      $a0, score
        li      $v0, 4
        syscall
        move    $a0, $s2
        li      $v0, 1
        syscall
        li      $a0, '\n'
        li      $v0, 11
        syscall
        li      $v0, 10
        syscall

# Turns the snake if a key is waiting, unless that would reverse it.
steer:  li      $t0, KEYBOARD
        lw      $t1, ($t0)
        andi    $t1, $t1, 1
        beqz    $t1, steered
        lw      $t1, 4($t0)
        beq     $t1, 'q', finish
        li      $t2, -128
        beq     $t1, 'w', turn
        li      $t2, ROW
        beq     $t1, 's', turn
        li      $t2, -4
        beq     $t1, 'a', turn
        li      $t2, 4
        bne     $t1, 'd', steered
turn:   addu    $t1, $t2, $s1
        movn    $s1, $t2, $t1
steered:
        jr      $ra

# Moves the head one unit on.
advance:
        li      $t0, BODY
        sw      $t0, ($s0)
        addu    $s0, $s0, $s1
        li      $t0, HEAD
        sw      $t0, ($s0)
        addiu   $s4, $s4, 4
        andi    $s4, $s4, 4095
        sw      $s0, body($s4)
        jr      $ra

# Tries random units until one is grass.
place_apple:
        li      $a0, 0
        li      $a1, 1024
        li      $v0, 42
        syscall
        sll     $t0, $a0, 2
        addu    $t0, $t0, $gp
        lw      $t1, ($t0)
        bne     $t1, GRASS, place_apple
        li      $t1, APPLE
        sw      $t1, ($t0)
        jr      $ra

# Plays the note $a0.
beep:   li      $a1, 120
        li      $a2, 80
        li      $a3, 90
        li      $v0, 31
        syscall
        jr      $ra

# Grass, with a wall around it.
draw_board:
        li      $t0, 0
unit:   li      $t1, WALL
        blt     $t0, ROW, paint
        bge     $t0, 3968, paint
        andi    $t2, $t0, 127
        beqz    $t2, paint
        beq     $t2, 124, paint
        li      $t1, GRASS
paint:  addu    $t2, $gp, $t0
        sw      $t1, ($t2)
        addiu   $t0, $t0, 4
        blt     $t0, BOARD, unit
        jr      $ra
