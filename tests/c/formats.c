/* printf, scanf and the number readers, at their edges. */
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int say(const char *format, ...) {
    char text[40];
    va_list arguments;
    va_start(arguments, format);
    int count = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return puts(text), count;
}

int main(void) {
    const char *integers[] = {"%d", "%+5d", "% 05d", "%-6i|", "%.0d", "%8.3d", "%08.3d", "%u", "%#x", "%#010X", "%#o", "%#.0o", "%hhd", "%hu", "%c"};
    int values[] = {0, 65, -200, INT_MIN + 66};
    for (int i = 0; i < 15; i++, putchar('\n'))
        for (int j = i == 14; j < 4; j++) printf(integers[i], values[j]), putchar(' ');
    const char *reals[] = {"%.3f", "%.0f", "%#.0f", "%e", "%+.0E", "%g", "%#g", "%.17g", "%.0g", "%012.2f", "%-9.1e|", "%a", "%.1A"};
    double numbers[] = {0.0, -0.0, 0.5, 2.5, 0.0625, 1e-5, 0.0001, 99999.95, 1e6, 1e21, 1.0 / 3, INFINITY, NAN};
    for (int i = 0; i < 13; i++, putchar('\n'))
        for (int j = 0; j < 13; j++) printf(reals[i], numbers[j]), putchar(' ');
    printf("%.30f %g %e\n", 0.1, DBL_MAX, 5e-324);
    int count;
    char *volatile nothing = 0;
    printf("%*d|%-*s|%.*s|%5s|%p|%s|%%%n|", -4, 1, 3, "a", 2, "xyz", "ab", nothing, nothing, &count);
    printf("%d %lld %llx %zu %Lf\n", count, LLONG_MIN, -1ULL, sizeof count, 1.5L);
    printf("%d\n", say("%d %f %lld %s", 1, 2.0, 3LL, "a string that is too long for its buffer"));

    const char *texts[] = {"  42x", "-0x1F", "0x", "017", "+", "99999999999999999999", "-9223372036854775808", "1e3", ".5e", "1e999", "0x1.8p1", "-infinit", "nan", "1.7976931348623157e308", "0.000001e-400"};
    for (int i = 0; i < 15; i++) {
        char *end, *other;
        errno = 0;
        long long whole = strtoll(texts[i], &end, 0);
        int first = errno;
        errno = 0;
        double real = strtod(texts[i], &other);
        int second = errno;
        printf("%lld +%d %d, %.17g +%d %d, %llu %.9g\n", whole, (int)(end - texts[i]), first, real, (int)(other - texts[i]), second, strtoull(texts[i], 0, 16), strtof(texts[i], 0));
    }

    int a = 0, b = 0, used = 0;
    short half;
    char word[8], rest[16], letter;
    float single;
    double wide;
    long long big;
    count = sscanf(" 12345 0x1f,abcdefgh 2.5e1 -3 q]-r\n", "%3d%hd %i,%4s%*s %f%lld %c%[]r-]%n", &a, &half, &b, word, &single, &big, &letter, rest, &used);
    printf("%d: %d %d %d %s %g %lld %c %s %d\n", count, a, half, b, word, single, big, letter, rest, used);
    printf("%d %d %d %d\n", sscanf("", "%d", &a), sscanf("  ", "%s", word), sscanf("x", "%d", &a), sscanf("1 x", "%lf %d", &wide, &b));
    printf("%d %s\n", sscanf("50% off; now", "%d%% %[^;]", &a, rest), rest);
    return 0;
}
