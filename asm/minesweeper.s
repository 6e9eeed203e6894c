# Minesweeper, for mipsy and SPIM 9. It follows a file that sets the size of the board
# (grid.s, beginner.s, intermediate.s or expert.s), named first or joined on with cat:
#
#     mipsc run grid.s minesweeper.s
#
# A move is three numbers, each on its own line: an action (0 mark, 1 reveal, -1 quit), then
# a row and a column, counted from 0.
#
# The prompts, the cell layout and the random numbers are those of the Minesweeper assignment
# in UNSW's COMP1521, 21T3.

PRINT_INT      = 1
PRINT_STRING   = 4
READ_INT       = 5
READ_STRING    = 8
PRINT_CHAR     = 11
EXIT           = 17

# A cell is one byte.
COUNT_MASK     = 0x0F               # bombs among its neighbours
BOMB           = 0x10
REVEALED       = 0x20
MARKED         = 0x40
CONTENTS_MASK  = 0x1F               # COUNT_MASK and BOMB

MIN_BOMBS      = 1

ACTION_QUIT    = -1
ACTION_MARK    = 0
ACTION_REVEAL  = 1

CHOICE_STOP    = 0
CHOICE_PLAY    = 1
CHOICE_SCORES  = 2

PLAYING        = 0
WON            = 1
LOST           = 2

# A record is a score and the name of who made it.
MAX_NAME       = 20
RECORD_SCORE   = 0
RECORD_NAME    = 4
RECORD_SIZE    = 28                 # with the name's null, padded to a whole word
MAX_SCORES     = 10
SCORES_SIZE    = MAX_SCORES * RECORD_SIZE
LINE_SIZE      = 256

MULTIPLIER     = 1103515245
INCREMENT      = 12345
LOW_31_BITS    = 0x7FFFFFFF
N_GENERATORS   = 3                  # besides the master
RANDOM_SIZE    = 16                 # bytes in all four

        .data
total_bombs:    .word 0
debug_mode:     .word 0
bomb_count:     .word 0             # as shown: total_bombs less the marks
cells_left:     .word 0             # safe cells still hidden
bombs_laid:     .word 0
game_state:     .word PLAYING
rounds_played:  .word 0

master:         .word 0             # next_random steps these four words as one array
generators:     .word 123, 456, 789

player:         .byte 0:RECORD_SIZE
highscore:      .byte 0:RECORD_SIZE
scores:         .byte 0:SCORES_SIZE # a ring: round r is at r mod MAX_SCORES
grid:           .space N_CELLS      # row by row
line:           .space LINE_SIZE

ask_bombs:      .asciiz "How many bombs on the grid? "
ask_seed:       .asciiz "Seed: "
ask_debug:      .asciiz "Debug Mode: "
ask_name:       .asciiz "Enter your user name: "
ask_first_move: .asciiz "What's your first move? (action row col)\n"
ask_next_move:  .asciiz "What's your next move? (action row col)\n"
ask_again:      .asciiz "New Game? (no: 0, yes: 1, scores: 2)\n"
bad_bombs:      .asciiz "The number of bombs must be from 1 to "
bad_debug:      .asciiz "Debug mode must be 0 or 1."
bad_input:      .asciiz "Bad user input, try again.\n"
cannot_mark:    .asciiz "Cannot mark a revealed cell.\n"
cannot_reveal:  .asciiz "Cannot reveal a marked cell.\n"
already_open:   .asciiz "Cell is already revealed.\n"
say_begin:      .asciiz "Reveal Any Cell to Begin...:\n"
say_bomb_count: .asciiz "Total Bomb Count: "
say_won:        .asciiz "Congratulations, you won!\n"
say_lost:       .asciiz "Boom! you lost :(\n"
say_score:      .asciiz "Your score was: "
say_bracket:    .asciiz " ("
say_remaining:  .asciiz " cells remaining)\n"
say_new_high:   .asciiz "The highscore is now: "
say_by_you:     .asciiz " by you ("
say_old_high:   .asciiz "The highscore is: "
say_by:         .asciiz " by "
scores_title:   .asciiz "-------------SCORES-----------\n\n"
scores_rule:    .asciiz "------------------------------\n"
scores_name:    .asciiz "* USERNAME:\t"
scores_score:   .asciiz "\n* SCORE:\t"

        .text
        .globl main

# Plays rounds until the player stops. Never returns.
main:
        jal   read_settings
main_round:
        jal   play_round
        jal   finish_round
main_menu:
        la    $a0, ask_again
        li    $v0, PRINT_STRING
        syscall
        li    $v0, READ_INT
        syscall
        beq   $v0, CHOICE_STOP, main_stop
        beq   $v0, CHOICE_PLAY, main_round
        beq   $v0, CHOICE_SCORES, main_scores
        la    $a0, bad_input
        li    $v0, PRINT_STRING
        syscall
        j     main_menu
main_scores:
        jal   print_scores
        j     main_menu
main_stop:
        li    $a0, 0
        li    $v0, EXIT
        syscall

# Reads the number of bombs, the seed and the debug mode. Exits with status 1 on a bad one.
read_settings:
        la    $a0, ask_bombs
        li    $v0, PRINT_STRING
        syscall
        li    $v0, READ_INT
        syscall
        blt   $v0, MIN_BOMBS, read_settings_bad_bombs
        bgt   $v0, MAX_BOMBS, read_settings_bad_bombs
        sw    $v0, total_bombs

        la    $a0, ask_seed
        li    $v0, PRINT_STRING
        syscall
        li    $v0, READ_INT
        syscall
        sw    $v0, master

        la    $a0, ask_debug
        li    $v0, PRINT_STRING
        syscall
        li    $v0, READ_INT
        syscall
        bltz  $v0, read_settings_bad_debug
        bgt   $v0, 1, read_settings_bad_debug
        sw    $v0, debug_mode
        jr    $ra

read_settings_bad_bombs:
        la    $a0, bad_bombs
        li    $v0, PRINT_STRING
        syscall
        li    $a0, MAX_BOMBS
        li    $v0, PRINT_INT
        syscall
        li    $a0, '.'
        li    $v0, PRINT_CHAR
        syscall
        j     read_settings_exit
read_settings_bad_debug:
        la    $a0, bad_debug
        li    $v0, PRINT_STRING
        syscall
read_settings_exit:
        li    $a0, '\n'
        li    $v0, PRINT_CHAR
        syscall
        li    $a0, 1
        li    $v0, EXIT
        syscall

# Plays one round, until it is won or lost.
play_round:
        addi  $sp, $sp, -4
        sw    $ra, 0($sp)

        jal   read_name
        jal   reset_grid
        lw    $t0, debug_mode
        beqz  $t0, play_round_begin
        jal   reveal_grid
play_round_begin:
        la    $a0, say_begin
        li    $v0, PRINT_STRING
        syscall
        jal   print_grid
play_round_move:
        jal   play_move
        jal   print_grid
        lw    $t0, game_state
        beq   $t0, PLAYING, play_round_move

        lw    $ra, 0($sp)
        addi  $sp, $sp, 4
        jr    $ra

# Reads a line and keeps up to MAX_NAME characters of it as the player's name. The buffer is
# longer than a name because SPIM would leave the rest of the line to be read as a move.
read_name:
        la    $a0, ask_name
        li    $v0, PRINT_STRING
        syscall
        la    $a0, line
        li    $a1, LINE_SIZE
        li    $v0, READ_STRING
        syscall

        li    $t0, 0                # characters kept
        la    $t1, player           # moves along with $t0
read_name_copy:
        lbu   $t2, line($t0)
        beqz  $t2, read_name_done
        beq   $t2, '\n', read_name_done
        sb    $t2, RECORD_NAME($t1)
        addi  $t0, $t0, 1
        addi  $t1, $t1, 1
        blt   $t0, MAX_NAME, read_name_copy
read_name_done:
        sb    $zero, RECORD_NAME($t1)
        jr    $ra

# Empties and hides every cell, and resets the counts for a new round.
reset_grid:
        li    $t0, 0
reset_grid_cell:
        sb    $zero, grid($t0)
        addi  $t0, $t0, 1
        blt   $t0, N_CELLS, reset_grid_cell

        lw    $t0, total_bombs
        sw    $t0, bomb_count
        li    $t1, N_CELLS
        sub   $t1, $t1, $t0
        sw    $t1, cells_left
        sw    $zero, bombs_laid
        li    $t0, PLAYING
        sw    $t0, game_state
        jr    $ra

# Shows every cell, for debug mode.
reveal_grid:
        li    $t0, 0
reveal_grid_cell:
        lbu   $t1, grid($t0)
        ori   $t1, $t1, REVEALED
        sb    $t1, grid($t0)
        addi  $t0, $t0, 1
        blt   $t0, N_CELLS, reveal_grid_cell
        jr    $ra

# Prints the bomb count and the board.
print_grid:
        la    $a0, say_bomb_count
        li    $v0, PRINT_STRING
        syscall
        lw    $a0, bomb_count
        li    $v0, PRINT_INT
        syscall
        li    $a0, '\n'
        li    $v0, PRINT_CHAR
        syscall

        la    $t0, grid
        li    $t1, N_ROWS           # rows left
print_grid_row:
        li    $t2, N_COLS           # columns left
print_grid_cell:
        lbu   $t3, 0($t0)
        li    $a0, 'X'
        andi  $t4, $t3, MARKED
        bnez  $t4, print_grid_symbol
        li    $a0, '-'
        andi  $t4, $t3, REVEALED
        beqz  $t4, print_grid_symbol
        li    $a0, '*'
        andi  $t4, $t3, BOMB
        bnez  $t4, print_grid_symbol
        andi  $a0, $t3, COUNT_MASK
        addi  $a0, $a0, '0'
print_grid_symbol:
        li    $v0, PRINT_CHAR
        syscall
        li    $a0, ' '
        li    $v0, PRINT_CHAR
        syscall
        addi  $t0, $t0, 1
        addi  $t2, $t2, -1
        bgtz  $t2, print_grid_cell

        li    $a0, '\n'
        li    $v0, PRINT_CHAR
        syscall
        addi  $t1, $t1, -1
        bgtz  $t1, print_grid_row
        jr    $ra

# Asks until it gets a valid move, and makes it. Exits if the player quits.
#   $s0 action, $s1 row, $s2 column
play_move:
        addi  $sp, $sp, -16
        sw    $ra, 12($sp)
        sw    $s0, 8($sp)
        sw    $s1, 4($sp)
        sw    $s2, 0($sp)

play_move_ask:
        la    $a0, ask_first_move
        lw    $t0, bombs_laid
        beqz  $t0, play_move_prompt
        la    $a0, ask_next_move
play_move_prompt:
        li    $v0, PRINT_STRING
        syscall
        li    $v0, READ_INT
        syscall
        beq   $v0, ACTION_QUIT, play_move_quit
        move  $s0, $v0
        li    $v0, READ_INT
        syscall
        move  $s1, $v0
        li    $v0, READ_INT
        syscall
        move  $s2, $v0

        move  $a0, $s1
        move  $a1, $s2
        jal   find_cell
        beqz  $v0, play_move_invalid
        beq   $s0, ACTION_MARK, play_move_mark
        beq   $s0, ACTION_REVEAL, play_move_reveal
play_move_invalid:
        la    $a0, bad_input
        li    $v0, PRINT_STRING
        syscall
        j     play_move_ask

play_move_quit:
        li    $a0, 0
        li    $v0, EXIT
        syscall

play_move_mark:
        move  $a0, $s1
        move  $a1, $s2
        jal   mark_cell
        j     play_move_return

play_move_reveal:
        lw    $t0, bombs_laid
        bnez  $t0, play_move_laid
        move  $a0, $s1
        move  $a1, $s2
        jal   place_bombs
play_move_laid:
        move  $a0, $s1
        move  $a1, $s2
        jal   reveal_cell

play_move_return:
        lw    $s2, 0($sp)
        lw    $s1, 4($sp)
        lw    $s0, 8($sp)
        lw    $ra, 12($sp)
        addi  $sp, $sp, 16
        jr    $ra

# Finds a cell.
#   $a0: row, $a1: column
#   Returns $v0: its address, or 0 if it is off the board
find_cell:
        li    $v0, 0
        bltz  $a0, find_cell_return
        bge   $a0, N_ROWS, find_cell_return
        bltz  $a1, find_cell_return
        bge   $a1, N_COLS, find_cell_return
        mul   $t0, $a0, N_COLS
        add   $t0, $t0, $a1
        la    $v0, grid
        add   $v0, $v0, $t0
find_cell_return:
        jr    $ra

# Calls a routine with the row and column of each of a cell's eight neighbours, on the board
# or not.
#   $a0: row, $a1: column, $a2: the routine
#   $s0 row, $s1 column, $s2 routine, $s3 row step, $s4 column step
each_neighbour:
        addi  $sp, $sp, -24
        sw    $ra, 20($sp)
        sw    $s0, 16($sp)
        sw    $s1, 12($sp)
        sw    $s2, 8($sp)
        sw    $s3, 4($sp)
        sw    $s4, 0($sp)

        move  $s0, $a0
        move  $s1, $a1
        move  $s2, $a2
        li    $s3, -1
each_neighbour_row:
        li    $s4, -1
each_neighbour_cell:
        or    $t0, $s3, $s4
        beqz  $t0, each_neighbour_next
        add   $a0, $s0, $s3
        add   $a1, $s1, $s4
        jalr  $s2
each_neighbour_next:
        addi  $s4, $s4, 1
        ble   $s4, 1, each_neighbour_cell
        addi  $s3, $s3, 1
        ble   $s3, 1, each_neighbour_row

        lw    $s4, 0($sp)
        lw    $s3, 4($sp)
        lw    $s2, 8($sp)
        lw    $s1, 12($sp)
        lw    $s0, 16($sp)
        lw    $ra, 20($sp)
        addi  $sp, $sp, 24
        jr    $ra

# Lays the round's bombs at random, none within one step of the first cell revealed.
#   $a0: that cell's row, $a1: its column
#   $s0, $s1 that cell; $s2, $s3 the cell drawn
place_bombs:
        addi  $sp, $sp, -20
        sw    $ra, 16($sp)
        sw    $s0, 12($sp)
        sw    $s1, 8($sp)
        sw    $s2, 4($sp)
        sw    $s3, 0($sp)

        move  $s0, $a0
        move  $s1, $a1
place_bombs_draw:
        li    $a0, N_ROWS
        jal   next_random
        move  $s2, $v0
        li    $a0, N_COLS
        jal   next_random
        move  $s3, $v0

        sub   $t0, $s2, $s0
        abs   $t0, $t0
        bgt   $t0, 1, place_bombs_far_enough
        sub   $t0, $s3, $s1
        abs   $t0, $t0
        ble   $t0, 1, place_bombs_draw
place_bombs_far_enough:
        move  $a0, $s2
        move  $a1, $s3
        jal   find_cell
        lbu   $t0, 0($v0)
        andi  $t1, $t0, BOMB
        bnez  $t1, place_bombs_draw

        ori   $t0, $t0, BOMB
        sb    $t0, 0($v0)
        move  $a0, $s2
        move  $a1, $s3
        la    $a2, count_bomb
        jal   each_neighbour

        lw    $t0, bombs_laid
        addi  $t0, $t0, 1
        sw    $t0, bombs_laid
        lw    $t1, total_bombs
        blt   $t0, $t1, place_bombs_draw

        lw    $s3, 0($sp)
        lw    $s2, 4($sp)
        lw    $s1, 8($sp)
        lw    $s0, 12($sp)
        lw    $ra, 16($sp)
        addi  $sp, $sp, 20
        jr    $ra

# Adds one to a cell's count of neighbouring bombs, if it is on the board.
#   $a0: row, $a1: column
count_bomb:
        addi  $sp, $sp, -4
        sw    $ra, 0($sp)

        jal   find_cell
        beqz  $v0, count_bomb_return
        lbu   $t0, 0($v0)
        addi  $t0, $t0, 1
        sb    $t0, 0($v0)

count_bomb_return:
        lw    $ra, 0($sp)
        addi  $sp, $sp, 4
        jr    $ra

# Steps all four generators, and draws from the one that the master picks.
#   $a0: n, above 0
#   Returns $v0: 0 to n - 1
next_random:
        li    $t0, 0                # byte offset
        li    $t1, MULTIPLIER
        li    $t2, LOW_31_BITS
next_random_step:
        lw    $t3, master($t0)
        mul   $t3, $t3, $t1
        addiu $t3, $t3, INCREMENT
        and   $t3, $t3, $t2
        sw    $t3, master($t0)
        addi  $t0, $t0, 4
        blt   $t0, RANDOM_SIZE, next_random_step

        lw    $t0, master
        rem   $t0, $t0, N_GENERATORS
        sll   $t0, $t0, 2
        lw    $t0, generators($t0)
        rem   $v0, $t0, $a0
        jr    $ra

# Marks a hidden cell, or takes its mark off.
#   $a0: row, $a1: column, on the board
mark_cell:
        addi  $sp, $sp, -4
        sw    $ra, 0($sp)

        jal   find_cell
        lbu   $t0, 0($v0)
        andi  $t1, $t0, REVEALED
        beqz  $t1, mark_cell_toggle
        la    $a0, cannot_mark
        jal   refuse
        j     mark_cell_return

mark_cell_toggle:
        xori  $t0, $t0, MARKED
        sb    $t0, 0($v0)
        li    $t1, 1                # change in the bomb count
        andi  $t0, $t0, MARKED
        beqz  $t0, mark_cell_count
        li    $t1, -1
mark_cell_count:
        lw    $t0, bomb_count
        add   $t0, $t0, $t1
        sw    $t0, bomb_count

mark_cell_return:
        lw    $ra, 0($sp)
        addi  $sp, $sp, 4
        jr    $ra

# Reveals a cell unless it is marked or already revealed, and notes a win or a loss.
#   $a0: row, $a1: column, on the board
#   $s0 row, $s1 column
reveal_cell:
        addi  $sp, $sp, -12
        sw    $ra, 8($sp)
        sw    $s0, 4($sp)
        sw    $s1, 0($sp)

        move  $s0, $a0
        move  $s1, $a1
        jal   find_cell
        lbu   $t0, 0($v0)
        la    $a0, cannot_reveal
        andi  $t1, $t0, MARKED
        bnez  $t1, reveal_cell_refuse
        la    $a0, already_open
        andi  $t1, $t0, REVEALED
        bnez  $t1, reveal_cell_refuse
        andi  $t1, $t0, BOMB
        bnez  $t1, reveal_cell_bomb

        move  $a0, $s0
        move  $a1, $s1
        jal   clear_surroundings
        lw    $t0, cells_left
        bnez  $t0, reveal_cell_return
        li    $t0, WON
        sw    $t0, game_state
        j     reveal_cell_return

reveal_cell_bomb:
        ori   $t0, $t0, REVEALED
        sb    $t0, 0($v0)
        li    $t0, LOST
        sw    $t0, game_state
        j     reveal_cell_return

reveal_cell_refuse:
        jal   refuse

reveal_cell_return:
        lw    $s1, 0($sp)
        lw    $s0, 4($sp)
        lw    $ra, 8($sp)
        addi  $sp, $sp, 12
        jr    $ra

# Opens a safe cell, clearing its mark, and then its neighbours if none of them is a bomb.
# Does nothing to a cell that is revealed or off the board.
#   $a0: row, $a1: column
#   $s0 row, $s1 column
clear_surroundings:
        addi  $sp, $sp, -12
        sw    $ra, 8($sp)
        sw    $s0, 4($sp)
        sw    $s1, 0($sp)

        move  $s0, $a0
        move  $s1, $a1
        jal   find_cell
        beqz  $v0, clear_surroundings_return
        lbu   $t0, 0($v0)
        andi  $t1, $t0, REVEALED
        bnez  $t1, clear_surroundings_return

        andi  $t1, $t0, MARKED
        beqz  $t1, clear_surroundings_open
        lw    $t1, bomb_count
        addi  $t1, $t1, 1
        sw    $t1, bomb_count
clear_surroundings_open:
        andi  $t0, $t0, CONTENTS_MASK
        ori   $t1, $t0, REVEALED
        sb    $t1, 0($v0)
        lw    $t1, cells_left
        addi  $t1, $t1, -1
        sw    $t1, cells_left
        bnez  $t0, clear_surroundings_return

        move  $a0, $s0
        move  $a1, $s1
        la    $a2, clear_surroundings
        jal   each_neighbour

clear_surroundings_return:
        lw    $s1, 0($sp)
        lw    $s0, 4($sp)
        lw    $ra, 8($sp)
        addi  $sp, $sp, 12
        jr    $ra

# Says why a move was refused, except in debug mode.
#   $a0: the message
refuse:
        lw    $t0, debug_mode
        bnez  $t0, refuse_return
        li    $v0, PRINT_STRING
        syscall
refuse_return:
        jr    $ra

# Announces the result and the score, and records them.
finish_round:
        addi  $sp, $sp, -4
        sw    $ra, 0($sp)

        la    $a0, say_won
        lw    $t0, game_state
        beq   $t0, WON, finish_round_announce
        la    $a0, say_lost
finish_round_announce:
        li    $v0, PRINT_STRING
        syscall

        lw    $t0, cells_left
        li    $t1, N_CELLS
        sub   $t1, $t1, $t0
        la    $t2, player
        sw    $t1, RECORD_SCORE($t2)
        la    $a0, say_score
        li    $v0, PRINT_STRING
        syscall
        move  $a0, $t1
        li    $v0, PRINT_INT
        syscall
        la    $a0, say_bracket
        li    $v0, PRINT_STRING
        syscall
        move  $a0, $t0
        li    $v0, PRINT_INT
        syscall
        la    $a0, say_remaining
        li    $v0, PRINT_STRING
        syscall

        lw    $a0, rounds_played
        addi  $t0, $a0, 1
        sw    $t0, rounds_played
        jal   find_record
        move  $a0, $v0
        jal   copy_player
        jal   update_highscore

        lw    $ra, 0($sp)
        addi  $sp, $sp, 4
        jr    $ra

# Makes the player's score the high score if it beats it, and says who holds it.
#   $s0 the high score's record
update_highscore:
        addi  $sp, $sp, -8
        sw    $ra, 4($sp)
        sw    $s0, 0($sp)

        la    $s0, highscore
        la    $t0, player
        lw    $t0, RECORD_SCORE($t0)
        lw    $t1, RECORD_SCORE($s0)
        bgt   $t0, $t1, update_highscore_beaten

        la    $a0, say_old_high
        li    $v0, PRINT_STRING
        syscall
        lw    $a0, RECORD_SCORE($s0)
        li    $v0, PRINT_INT
        syscall
        la    $a0, say_by
        li    $v0, PRINT_STRING
        syscall
        addi  $a0, $s0, RECORD_NAME
        li    $v0, PRINT_STRING
        syscall
        j     update_highscore_return

update_highscore_beaten:
        move  $a0, $s0
        jal   copy_player
        la    $a0, say_new_high
        li    $v0, PRINT_STRING
        syscall
        lw    $a0, RECORD_SCORE($s0)
        li    $v0, PRINT_INT
        syscall
        la    $a0, say_by_you
        li    $v0, PRINT_STRING
        syscall
        addi  $a0, $s0, RECORD_NAME
        li    $v0, PRINT_STRING
        syscall
        li    $a0, ')'
        li    $v0, PRINT_CHAR
        syscall

update_highscore_return:
        li    $a0, '\n'
        li    $v0, PRINT_CHAR
        syscall
        lw    $s0, 0($sp)
        lw    $ra, 4($sp)
        addi  $sp, $sp, 8
        jr    $ra

# Prints the last MAX_SCORES rounds, oldest first.
#   $s0 round, $s1 its record
print_scores:
        addi  $sp, $sp, -12
        sw    $ra, 8($sp)
        sw    $s0, 4($sp)
        sw    $s1, 0($sp)

        la    $a0, scores_title
        li    $v0, PRINT_STRING
        syscall
        lw    $s0, rounds_played
        sub   $s0, $s0, MAX_SCORES
        bgez  $s0, print_scores_round
        li    $s0, 0
print_scores_round:
        la    $a0, scores_rule
        li    $v0, PRINT_STRING
        syscall
        lw    $t0, rounds_played
        bge   $s0, $t0, print_scores_return

        move  $a0, $s0
        jal   find_record
        move  $s1, $v0
        la    $a0, scores_name
        li    $v0, PRINT_STRING
        syscall
        addi  $a0, $s1, RECORD_NAME
        li    $v0, PRINT_STRING
        syscall
        la    $a0, scores_score
        li    $v0, PRINT_STRING
        syscall
        lw    $a0, RECORD_SCORE($s1)
        li    $v0, PRINT_INT
        syscall
        li    $a0, '\n'
        li    $v0, PRINT_CHAR
        syscall
        addi  $s0, $s0, 1
        j     print_scores_round

print_scores_return:
        lw    $s1, 0($sp)
        lw    $s0, 4($sp)
        lw    $ra, 8($sp)
        addi  $sp, $sp, 12
        jr    $ra

# Finds a round's place in the ring of scores.
#   $a0: the round, from 0
#   Returns $v0: the address of its record
find_record:
        rem   $t0, $a0, MAX_SCORES
        mul   $t0, $t0, RECORD_SIZE
        la    $v0, scores
        add   $v0, $v0, $t0
        jr    $ra

# Copies the player's record.
#   $a0: where to
copy_player:
        li    $t0, 0
copy_player_word:
        lw    $t1, player($t0)
        add   $t2, $a0, $t0
        sw    $t1, 0($t2)
        addi  $t0, $t0, 4
        blt   $t0, RECORD_SIZE, copy_player_word
        jr    $ra
