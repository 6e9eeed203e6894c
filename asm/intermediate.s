# The intermediate board, for minesweeper.s. Name this file first.

N_ROWS    = 16
N_COLS    = 16
N_CELLS   = N_ROWS * N_COLS
MAX_BOMBS = 40
