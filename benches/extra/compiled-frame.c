/* Finds the edit distance of N pairs of random 24-letter words. Prints a checksum of the distances. */
#include <stdio.h>

static int seed = 42;
static int first[24], second[24], table[625];

static int next_random(void) {
    seed = (seed * 1105 + 12345) % 65521;
    return seed;
}

static int smaller(int a, int b) {
    if (a < b) {
        return a;
    }
    return b;
}

static int distance(int length) {
    int width, i, j, at, cost;
    width = length + 1;
    i = 0;
    while (i < width) {
        table[i] = i;
        table[i * width] = i;
        i = i + 1;
    }
    i = 1;
    while (i < width) {
        j = 1;
        while (j < width) {
            at = i * width + j;
            cost = table[at - width - 1];
            if (first[i - 1] != second[j - 1]) {
                cost = cost + 1;
            }
            cost = smaller(cost, table[at - 1] + 1);
            table[at] = smaller(cost, table[at - width] + 1);
            j = j + 1;
        }
        i = i + 1;
    }
    return table[length * width + length];
}

static int run(int rounds) {
    int checksum, i, edits;
    checksum = 0;
    while (rounds > 0) {
        i = 0;
        while (i < 24) {
            first[i] = next_random() % 4;
            second[i] = next_random() % 4;
            i = i + 1;
        }
        edits = distance(24);
        checksum = (checksum * 31 + edits) % 1000003;
        rounds = rounds - 1;
    }
    return checksum;
}

int main(void) {
    int rounds;
    if (scanf("%d", &rounds) != 1) return 1;
    printf("%d\n", run(rounds));
    return 0;
}
