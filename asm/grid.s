# The default board, for minesweeper.s. Name this file first.

N_ROWS    = 10
N_COLS    = 10
N_CELLS   = N_ROWS * N_COLS
MAX_BOMBS = 91                      # the first cell revealed and its neighbours stay clear
