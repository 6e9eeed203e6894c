/* Solves N random knapsack problems of 16 items. Prints a checksum of the best values. */
#include <stdio.h>

static int seed = 42;
static int best[101];

static int next_random(void) {
    seed = (seed * 1105 + 12345) % 65521;
    return seed;
}

static int larger(int a, int b) {
    if (a > b) {
        return a;
    }
    return b;
}

static int add_item(int weight, int value) {
    int room;
    room = 100;
    while (room > weight - 1) {
        best[room] = larger(best[room], best[room - weight] + value);
        room = room - 1;
    }
    return best[100];
}

static int run(int rounds) {
    int checksum, i, weight, value;
    checksum = 0;
    while (rounds > 0) {
        i = 0;
        while (i < 101) {
            best[i] = 0;
            i = i + 1;
        }
        i = 0;
        while (i < 16) {
            weight = next_random() % 30 + 1;
            value = add_item(weight, next_random() % 100);
            checksum = (checksum * 31 + value) % 1000003;
            i = i + 1;
        }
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
