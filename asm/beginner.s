# The beginner board, for minesweeper.s. Name this file first.

N_ROWS    = 9
N_COLS    = 9
N_CELLS   = N_ROWS * N_COLS
MAX_BOMBS = 10
