/* N times, counts 700 random keys in a hash table with linear probing, then looks up 700 more.
   Prints a checksum of the counts found. */
#include <stdio.h>

enum { SLOTS = 1021, KEYS = 700 };

static unsigned seed = 42;
static int keys[SLOTS], counts[SLOTS];

static int next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

static int find_slot(int key) {
    int slot = key * 7919 % SLOTS;
    while (keys[slot] != 0 && keys[slot] != key) slot = (slot + 1) % SLOTS;
    return slot;
}

static void insert(int key) {
    int slot = find_slot(key);
    keys[slot] = key;
    counts[slot]++;
}

int main(void) {
    int rounds;
    if (scanf("%d", &rounds) != 1) return 1;
    unsigned checksum = 0;
    for (; rounds > 0; rounds--) {
        for (int i = 0; i < SLOTS; i++) keys[i] = counts[i] = 0;
        for (int i = 0; i < KEYS; i++) insert((next_random() & 4095) + 1);
        for (int i = 0; i < KEYS; i++) checksum = checksum * 31 + counts[find_slot((next_random() & 4095) + 1)];
    }
    printf("%d\n", (int)checksum);
    return 0;
}
