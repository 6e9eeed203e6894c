# Plays craps as many times as asked and prints the percentage of games won, rounded down.
# MARS dialect.
#
# A come-out throw of 7 or 11 wins, and one of 2, 3 or 12 loses. Any other total is the point:
# the player throws on until the point (a win) or a 7 (a loss). The chance of winning is
# 244/495, so a million games print 49.

        .eqv  PRINT_INT      1
        .eqv  PRINT_STRING   4
        .eqv  READ_INT       5
        .eqv  PRINT_CHAR     11
        .eqv  EXIT           17
        .eqv  RANDOM_BELOW   42

        .eqv  DICE_STREAM    0      # left unseeded, so that --seed can choose the dice
        .eqv  FACES          6

        .eqv  SEVEN          7
        .eqv  ELEVEN         11
        .eqv  SNAKE_EYES     2
        .eqv  ACE_DEUCE      3
        .eqv  BOXCARS        12

        .eqv  LOST           0
        .eqv  WON            1

        .eqv  PERCENT        100

        .data
prompt: .asciiz "How many games? "
too_few:
        .asciiz "Error: the number of games must be at least one.\n"
result: .asciiz "Percentage of games won: "

        .text
        .globl main

# Reads the number of games, plays them and prints the share won. Never returns.
#   $s0 games, $s1 games left, $s2 wins, $s3 the share
main:
        la    $a0, prompt
        li    $v0, PRINT_STRING
        syscall
        li    $v0, READ_INT
        syscall
        blez  $v0, main_refuse

        move  $s0, $v0
        move  $s1, $v0
        li    $s2, 0
main_next_game:
        jal   play_game
        add   $s2, $s2, $v0
        addi  $s1, $s1, -1
        bgtz  $s1, main_next_game

        move  $a0, $s2
        move  $a1, $s0
        jal   percentage
        move  $s3, $v0

        la    $a0, result
        li    $v0, PRINT_STRING
        syscall
        move  $a0, $s3
        li    $v0, PRINT_INT
        syscall
        li    $a0, '\n'
        li    $v0, PRINT_CHAR
        syscall
        li    $a0, 0
        li    $v0, EXIT
        syscall

main_refuse:
        la    $a0, too_few
        li    $v0, PRINT_STRING
        syscall
        li    $a0, 1
        li    $v0, EXIT
        syscall

# Works out part * PERCENT / whole, rounded down. The product may not fit in a word, so this
# adds the part PERCENT times and takes out the whole whenever it fits. The running remainder
# stays below twice the whole, which an unsigned word holds.
#   $a0: the part, 0 to $a1
#   $a1: the whole, 1 to 2^31 - 1
#   Returns $v0: 0 to PERCENT
percentage:
        li    $v0, 0
        li    $t0, 0                # remainder
        li    $t1, PERCENT          # additions left
percentage_add:
        addu  $t0, $t0, $a0
        bltu  $t0, $a1, percentage_next
        subu  $t0, $t0, $a1
        addi  $v0, $v0, 1
percentage_next:
        addi  $t1, $t1, -1
        bgtz  $t1, percentage_add
        jr    $ra

# Plays one game.
#   Returns $v0: WON or LOST
#   $s0 the point
play_game:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)

        jal   throw_dice            # the come-out throw
        beq   $v0, SEVEN, play_game_won
        beq   $v0, ELEVEN, play_game_won
        beq   $v0, SNAKE_EYES, play_game_lost
        beq   $v0, ACE_DEUCE, play_game_lost
        beq   $v0, BOXCARS, play_game_lost
        move  $s0, $v0
play_game_throw:
        jal   throw_dice
        beq   $v0, $s0, play_game_won
        bne   $v0, SEVEN, play_game_throw

play_game_lost:
        li    $v0, LOST
        j     play_game_return
play_game_won:
        li    $v0, WON
play_game_return:
        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra

# Throws two dice. One draw from 2 to 12 would not do: the totals are not equally likely.
#   Returns $v0: their total
#   $s0 the first die
throw_dice:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)

        jal   roll_die
        move  $s0, $v0
        jal   roll_die
        add   $v0, $v0, $s0

        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra

# Rolls one die. Keep it last: tests cut the file at this label to script the dice.
#   Returns $v0: 1 to FACES
roll_die:
        li    $a0, DICE_STREAM
        li    $a1, FACES
        li    $v0, RANDOM_BELOW
        syscall
        addi  $v0, $a0, 1
        jr    $ra
