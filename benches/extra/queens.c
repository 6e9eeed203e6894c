/* Counts the ways to place eight queens N times, each with one random square forbidden.
   Prints the total. */
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 8 };

static unsigned seed = 42;
static int forbidden, board[SIZE];

static int next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

static int is_safe(int row, int column) {
    if (row * SIZE + column == forbidden) return 0;
    for (int i = 0; i < row; i++)
        if (board[i] == column || abs(board[i] - column) == row - i) return 0;
    return 1;
}

static int solve(int row) {
    if (row == SIZE) return 1;
    int ways = 0;
    for (int column = 0; column < SIZE; column++) {
        if (!is_safe(row, column)) continue;
        board[row] = column;
        ways += solve(row + 1);
    }
    return ways;
}

int main(void) {
    int rounds;
    if (scanf("%d", &rounds) != 1) return 1;
    unsigned checksum = 0;
    for (; rounds > 0; rounds--) {
        forbidden = next_random() & 63;
        checksum += solve(0);
    }
    printf("%d\n", (int)checksum);
    return 0;
}
