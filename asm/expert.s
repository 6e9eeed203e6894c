# The expert board, for minesweeper.s. Name this file first.

N_ROWS    = 16
N_COLS    = 30
N_CELLS   = N_ROWS * N_COLS
MAX_BOMBS = 90
