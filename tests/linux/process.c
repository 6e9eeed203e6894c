/* What a process finds when it starts, and what it can do by itself. */
#define _GNU_SOURCE
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static __thread int local = 41;
static sigjmp_buf outside;
static volatile int caught;

static void count(int number) { caught += number; }
static void leave(int number) { siglongjmp(outside, number); }

static void signals(void) {
    sigset_t set;
    signal(SIGUSR1, count);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, 0);
    raise(SIGUSR1);
    printf("blocked %d", caught);
    sigprocmask(SIG_UNBLOCK, &set, 0);
    printf(", unblocked %d", caught == SIGUSR1);
    signal(SIGINT, leave);
    if (!sigsetjmp(outside, 1)) raise(SIGINT), puts("not reached");
    puts(", left");
}

static void rounding(void) {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (int i = 0; i < 4; i++) {
        volatile double one = 1, three = 3, third;
        volatile float tenth;
        fesetround(modes[i]);
        third = -one / three, tenth = one / 10;
        printf("%a %a %.0f\n", third, tenth, 2.5);
    }
}

static void memory(void) {
    char *pages = mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[4096] = 7;
    pages = mremap(pages, 1 << 20, 8 << 20, MREMAP_MAYMOVE);
    printf("mapped %d %d", pages[4096], pages[5 << 20]);
    printf(" %d", munmap(pages, 8 << 20));
    for (int i = 0; i < 2000; i++) free(memset(malloc(4 << 20), i, 64));
    char *zeros = calloc(4 << 20, 1);
    printf(" %d\n", zeros[20]);
}

int main(int argc, char **argv, char **environment) {
    unsigned char random[64] = {0}, any = 0;
    struct timespec before, after, pause = {0, 2000000};
    printf("%d arguments, %d variables, pages of %lu\n", argc, *environment != 0, getauxval(AT_PAGESZ));
    printf("local %d\n", ++local);
    signals();
    rounding();
    memory();
    printf("random %d", (int)getrandom(random, sizeof random, 0));
    for (size_t i = 0; i < sizeof random; i++) any |= random[i];
    clock_gettime(CLOCK_MONOTONIC, &before), nanosleep(&pause, 0), clock_gettime(CLOCK_MONOTONIC, &after);
    printf(" %d, time %d %d\n", any != 0, after.tv_sec > before.tv_sec || after.tv_nsec > before.tv_nsec, time(0) > 1e9);
    return 0;
}
