/* N times, maps a function over 100 random numbers and insertion-sorts them with a comparator,
   both picked from tables. Prints a checksum of the sorted arrays. */
#include <stdio.h>

enum { LENGTH = 100 };

static unsigned seed = 42;
static int array[LENGTH];

static int next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

static int halve(int a) { return a >> 1; }
static int triple(int a) { return a * 3; }
static int ascending(int a, int b) { return a - b; }
static int descending(int a, int b) { return b - a; }
static int by_low_byte(int a, int b) { return (a & 255) - (b & 255); }

static int (*const mappers[])(int) = {halve, triple};
static int (*const comparators[])(int, int) = {ascending, descending, by_low_byte};

static void map(int *values, int length, int (*function)(int)) {
    for (int i = 0; i < length; i++) values[i] = function(values[i]);
}

static void sort(int *values, int length, int (*compare)(int, int)) {
    for (int i = 1; i < length; i++) {
        int value = values[i], gap = i;
        for (; gap > 0 && compare(values[gap - 1], value) > 0; gap--) values[gap] = values[gap - 1];
        values[gap] = value;
    }
}

int main(void) {
    int rounds;
    if (scanf("%d", &rounds) != 1) return 1;
    unsigned checksum = 0;
    for (; rounds > 0; rounds--) {
        for (int i = 0; i < LENGTH; i++) array[i] = next_random();
        map(array, LENGTH, mappers[rounds & 1]);
        sort(array, LENGTH, comparators[rounds % 3]);
        for (int i = 0; i < LENGTH; i++) checksum = checksum * 31 + array[i];
    }
    printf("%d\n", (int)checksum);
    return 0;
}
