/* N times, changes one letter of a sentence, copies its tail, and compares the two before and
   after reversing the copy. Prints a checksum of the comparisons and lengths. */
#include <stdio.h>

static unsigned seed = 42;
static char sentence[] = "the quick brown fox jumps over the lazy dog and runs far into the dark green wood";
static char buffer[96];

static int next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

/* Walks a pointer, because gcc turns an indexed loop into a call to the library's strlen. */
static int length(const char *text) {
    const char *end = text;
    while (*end) end++;
    return end - text;
}

static void copy(char *to, const char *from) {
    while ((*to++ = *from++)) {}
}

static int compare(const char *a, const char *b) {
    while (*a == *b && *a) a++, b++;
    return *a - *b;
}

static void reverse(char *text) {
    for (char *last = text + length(text) - 1; text < last; text++, last--) {
        char kept = *text;
        *text = *last;
        *last = kept;
    }
}

int main(void) {
    int rounds;
    if (scanf("%d", &rounds) != 1) return 1;
    unsigned checksum = 0;
    for (; rounds > 0; rounds--) {
        int random = next_random();
        sentence[random & 63] = 'a' + (random >> 12);
        const char *tail = sentence + (random & 31);
        copy(buffer, tail);
        checksum += compare(buffer, tail);
        reverse(buffer);
        checksum = checksum * 31 + compare(buffer, tail) + length(buffer);
    }
    printf("%d\n", (int)checksum);
    return 0;
}
