/* Dates, descriptors, a file's status and signals. The tests compile it with 64-bit times and checked buffers too. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

static void caught(int number) { printf("caught %d\n", number); }

static void dates(void) {
    static const time_t moments[] = {0, -1, 951782400, 1104537599, 1609459200, 2147483647, -2000000000};
    char text[400];
    for (int i = 0; i < 7; i++) {
        struct tm day;
        gmtime_r(&moments[i], &day);
        strftime(text, sizeof text, "%a %A %b %B|%c|%C %d %D %e %F %g %G %h %H %I %j %k %l %m %M %p %P|%r|%R %s %S %T %u %U "
                 "%V %w %W %x %X %y %Y %z %Z %% %-d %_m %^a %5Y %Ey %Od %q", &day);
        printf("%s\n%s", text, ctime(&moments[i]));
        day.tm_mon -= 25, day.tm_sec += 4000, day.tm_mday = 0;
        printf("%lld ", (long long)timegm(&day));
        printf("%d %d %.0f\n", day.tm_wday, day.tm_yday, difftime(moments[i], 5));
    }
    struct tm noon = {.tm_hour = 12, .tm_min = 5};
    printf("%d %s\n", (int)strftime(text, sizeof text, "%H:%M %d", &noon), text);
    printf("%d\n", (int)strftime(text, 5, "%H:%M", &noon));
    char *rest = strptime("29 February 2024, rest", "%d %b %Y", &noon);
    printf("%s|%s", rest, asctime(&noon));
    printf("%d %d\n", !strptime("13/1", "%m/%d", &noon), !setlocale(LC_ALL, "no_SUCH"));
}

static void files(void) {
    char text[16] = "";
    struct stat status;
    int file = open("data", O_WRONLY | O_CREAT | O_EXCL, 0600);
    dprintf(file, "%s-%d", "abcdef", 12);
    int count = read(file, text, 1);
    printf("%d %m\n", count);
    printf("%d ", ftruncate(file, 7));
    printf("%d ", fchmod(file, 0640));
    printf("%d ", close(file));
    printf("%d\n", close(file));
    utime("data", &(struct utimbuf){5, 1000000});
    stat("data", &status);
    printf("%o %d %d %d\n", status.st_mode, (int)status.st_size, (int)status.st_nlink, (int)status.st_mtime);
    printf("%d ", stat(".", &status));
    printf("%d %d %d\n", S_ISDIR(status.st_mode), access("data", W_OK), access("none", F_OK));

    FILE *stream = fopen("data", "a+");
    fpos_t place;
    fseeko(stream, 2, SEEK_SET);
    fgetpos(stream, &place);
    fputs("gh", stream);
    fsetpos(stream, &place);
    count = fread(text, 1, getpid() > 0 ? 9 : 3, stream);
    printf("%d %s %d\n", count, text, (int)ftello(stream));
    fclose(stream);

    const char *names[] = {"none", "data/inside", "."};
    for (int i = 0; i < 3; i++) printf("%s\n", fopen(names[i], "w+x") && remove(names[i]) == 0 ? "made" : strerror(errno));
    printf("%s\n", fopen(".", "w") ? "opened" : strerror(errno));
    printf("%s; %s; %s\n", strerror(EDEADLK), strerror(ENOTEMPTY), strerror(4000));
    printf("%d\n", remove("data"));
    printf("%d %m\n", remove("data"));

    printf("%c", getchar());
    printf(" %ld ", ftell(stdin));
    fseek(stdin, -3, SEEK_END);
    printf("%c %d\n", getchar(), isatty(0));
}

static void signals(void) {
    struct sigaction action = {.sa_handler = caught, .sa_flags = SA_RESETHAND}, old;
    sigemptyset(&action.sa_mask);
    sigaction(SIGTERM, &action, NULL);
    raise(SIGTERM);
    sigaction(SIGTERM, NULL, &old);
    printf("%d %d ", old.sa_handler == SIG_DFL, signal(SIGKILL, caught) == SIG_ERR);
    signal(SIGINT, SIG_IGN);
    printf("%d %d\n", raise(SIGINT), raise(SIGCHLD));
}

int main(void) {
    wchar_t wide[8];
    char narrow[8];
    dates();
    files();
    signals();
    printf("%d ", (int)mbstowcs(wide, "wide", 8));
    printf("%d %s %d\n", (int)wcstombs(narrow, wide, 8), narrow, mblen("a", 1));
    printf("%.0e %.0f %.0f %#.0e %#.3g %g %G %.30g\n", 2.5, 0.5, 1.5, 25.0, 1.0, 1e-5, 1e100, 0.1);
    printf("%a %a %.1a %#.0A %.15a %a\n", 0.0, 5e-324, 1.97, 1.5, 0.1, 0.75);
}
