/* The heap, strings, random numbers, jumps, files and mathematics. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct pair { char key, order, odd; };
static jmp_buf back;
static int comparisons;
static __thread int own = 3;
extern int absent(void) __attribute__((weak));

static int by_key(const void *a, const void *b) { return comparisons++, *(const char *)a - *(const char *)b; }
static void dive(int depth) { depth ? dive(depth - 1) : longjmp(back, 0); puts("never"); }
static int sign(int number) { return (number > 0) - (number < 0); }
/* Keeps the compiler from working out a call by itself. */
static char *hide(const char *text) { char *volatile copy = strdup(text); return copy; }

static void heap(void) {
    unsigned char *blocks[200] = {0};
    unsigned sizes[200] = {0}, damaged = 0;
    for (int turn = 0; turn < 5000; turn++) {
        int i = rand() % 200, size = 1 + rand() % (turn % 7 ? 90 : 9000);
        for (unsigned j = 0; j < sizes[i]; j += 5) damaged += blocks[i][j] != i;
        if (turn % 3) {
            blocks[i] = realloc(blocks[i], size);
            damaged += sizes[i] && blocks[i][0] != i;
        } else {
            free(blocks[i]);
            blocks[i] = calloc(size, 1);
            damaged += blocks[i][0] | blocks[i][size - 1];
        }
        memset(blocks[i], i, sizes[i] = size);
    }
    void *volatile aligned = aligned_alloc(256, 512), *volatile none = malloc(-16 - comparisons % 2);
    printf("%u %d %d\n", damaged, (int)((size_t)aligned % 256), !none);
    free(aligned);
}

static void strings(void) {
    char *text = hide("one, two;;three"), *rest = hide("a:b::c"), *long_one = calloc(9000, 1), *other = calloc(9000, 1), copy[8];
    printf("%s|%s|%s|%zu|%zu|%s\n", strchr(text, 't'), strrchr(text, 't'), strpbrk(text, ";!"), strspn(text, "neo"), strnlen(text, 4), strcasestr(text, "THR"));
    for (char *token = strtok(text, ",; "); token; token = strtok(0, ",; ")) printf("<%s>", token);
    for (char *field; (field = strsep(&rest, ":"));) printf("[%s]", field);
    memset(long_one, 'x', 8999), memset(other, 'x', 8999), other[8000] = 'y';
    printf("\n%d %d %d %d %d\n", sign(strcmp(long_one, other)), strncmp(long_one, other, 8000), sign(memcmp(other, long_one, 9000)), (int)(strstr(other, hide("xy")) - other), strcasecmp(hide("Ab"), "aB"));
    strncpy(copy, hide("abc"), sizeof copy);
    memmove(copy + 1, copy, strlen(copy));
    printf("%s %d %s\n", strncat(copy, hide("defg"), 2), copy[7], strerror(ERANGE));
    int (*volatile tests[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit, tolower, toupper};
    for (int i = 0; i < 14; i++) {
        unsigned sum = 0;
        for (int c = -1; c < 256; c++) sum = sum * 31 + tests[i](c);
        printf("%x ", sum);
    }
    putchar('\n');
}

static void files(void) {
    FILE *file = fopen("notes.txt", "w+");
    char line[8], *whole = 0;
    size_t size = 0;
    int number;
    fprintf(file, "12 lines\n%0300d\nend", 7);
    printf("%ld ", ftell(file));
    rewind(file);
    fscanf(file, "%d", &number);
    printf("%d [%s] ", number, fgets(line, sizeof line, file));
    printf("%ld ", ftell(file));
    printf("%d ", (int)getline(&whole, &size, file));
    fseek(file, -2, SEEK_END), fputc('N', file), fseek(file, -2, SEEK_CUR);
    printf("%d ", (int)fread(line, 2, 4, file));
    printf("%.3s %d %d\n", line, feof(file), ferror(file));
    fclose(file);
    file = fopen("notes.txt", "a");
    printf("%d ", fgetc(file)), fputs("!", file), fclose(file);
    printf("%d ", rename("notes.txt", "moved.txt"));
    freopen("moved.txt", "r", stdin), fseek(stdin, -2, SEEK_END), ungetc('?', stdin), scanf("%s", line);
    printf("%s %d ", line, remove("moved.txt"));
    file = fopen("moved.txt", "r");
    printf("%d %s\n", !file, strerror(errno));
}

int main(int argc, char **argv) {
    printf("%d %d", argc, rand());
    srand(4000000000u);
    printf(" %d\n", rand());
    struct pair pairs[30], wanted = {4};
    for (int i = 0; i < 30; i++) pairs[i] = (struct pair){rand() % 6, 'A' + i};
    qsort(pairs, 30, sizeof *pairs, by_key);
    for (int i = 0; i < 30; i++) putchar(pairs[i].order);
    void *(*volatile search)(const void *, const void *, size_t, size_t, int (*)(const void *, const void *)) = bsearch;
    struct pair *found = search(&wanted, pairs, 30, sizeof *pairs, by_key);
    printf(" %c %d\n", found->order, comparisons);
    int result = setjmp(back);
    if (!result) dive(50);
    printf("%d %d %d %d\n", result, own += argc, absent ? absent() : -1, time(0) > 1600000000 && clock() >= 0);
    heap(), strings(), files();
    volatile double x = 0.75;
    int exponent;
    printf("%.12g %.12g %.12g %.12g %.12g %.12g\n", sin(x), cos(x), atan2(x, -2), pow(x, 2.5), log10(x), tgamma(x));
    printf("%g %g %ld %g %.6g %g ", fmod(7, x), round(-x * 2), lround(x * 6), ldexp(x, 4), expf(x), frexp(x * 100, &exponent));
    errno = 0;
    x = log(x - x);
    div_t parts = div(-7, argc + 1);
    printf("%d %g %d %d %d\n", exponent, x, errno == ERANGE, parts.quot, parts.rem);
    return 0;
}
