/* Arithmetic, conversions and printing in each rounding mode, and conversions at the edges of the range. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile double values[] = {0.0, 1.0, -3.0, 2.5, -0.1, 9.9999, 1e308, 5e-324, 2147483647.4, -2147483648.6, 1e10};
static volatile long long wide = -9007199254740993;
static volatile int odd = 16777217;

#define CONVERT(instruction, value) ({ int word; __asm__ volatile(instruction " $f0, %1\n mfc1 %0, $f0" : "=r"(word) : "f"(value) : "$f0"); word; })

static __attribute__((noinline)) unsigned mix(unsigned sum, double value) {
    unsigned halves[2];
    memcpy(halves, &value, sizeof value);
    return value != value ? sum : (sum * 31 + halves[0]) * 31 + halves[1];
}

static __attribute__((noinline)) void show(void) {
    volatile float converted = odd;
    unsigned sum = mix(0, converted);
    for (int i = 0; i < 11; i++) {
        double a = values[i];
        for (int j = 0; j < 11; j++) {
            double b = values[j];
            volatile float x = a, y = b;
            sum = mix(mix(mix(mix(sum, a + b), a - b), a * b), a / b);
            sum = mix(mix(mix(mix(sum, x + y), x - y), x * y), x / y);
        }
        volatile double size = fabs(a);
        sum = mix(mix(mix(sum, sqrt(size)), sqrtf(size)), nearbyint(a));
        printf("%d %d %d %.2e %.3g %.1a", CONVERT("cvt.w.d", a), CONVERT("trunc.w.d", a), CONVERT("round.w.d", a), a, a, a);
        printf(fabs(a) < 1e20 ? " %.0f %.2f\n" : "\n", a, a);
    }
    volatile double from_wide = wide;
    volatile float single_from_wide = wide;
    printf("%a %a %a %a %a\n", from_wide, single_from_wide, strtod("-0.1", NULL), strtof("0x1.000001p3", NULL), strtod("0", NULL));
    printf("mode %d: %08x\n", fegetround(), sum);
}

int main(void) {
    static const int modes[] = {FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    for (int i = 0; i < 4; i++) {
        fesetround(modes[i]);
        show();
    }
    return !fesetround(7);
}
