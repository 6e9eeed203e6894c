/* Files and folders, through descriptors and through streams. */
#define _FILE_OFFSET_BITS 64
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static void show(const char *what, long result) { printf("%s: %ld %s\n", what, result, result < 0 ? strerror(errno) : ""); }
#define SHOW(call) show(#call, call)

int main(void) {
    char text[32] = "";
    struct stat status;
    struct dirent **names;
    struct iovec pieces[] = {{"one ", 4}, {"two three", 9}};
    SHOW(mkdir("box", 0777));
    SHOW(mkdir("box", 0777));
    SHOW(chdir("box"));
    int file = open("b", O_RDWR | O_CREAT | O_EXCL, 0644);
    SHOW(open("b", O_RDWR | O_CREAT | O_EXCL, 0644));
    SHOW(writev(file, pieces, 2));
    SHOW(pread(file, text, 3, 4));
    SHOW(lseek(dup(file), -5, SEEK_END));
    SHOW(read(file, text + 3, 20));
    SHOW(ftruncate(file, 7));
    SHOW(fstat(file, &status));
    printf("%s %ld %d\n", text, (long)status.st_size, S_ISREG(status.st_mode));
    printf("mapped %.7s\n", (char *)mmap(0, 7, PROT_READ, MAP_PRIVATE, file, 0));
    SHOW(close(file));
    SHOW(close(file));
    fclose(fopen("a", "w"));
    SHOW(rename("b", "c"));
    SHOW(chdir(".."));
    for (int count = scandir("box", &names, 0, alphasort), i = 0; i < count; i++)
        printf("%s %d\n", names[i]->d_name, names[i]->d_type == DT_DIR);
    SHOW(rmdir("box"));
    SHOW(access("box/b", F_OK));
    SHOW(unlink("box/a") + unlink("box/c"));
    SHOW(rmdir("box"));
    SHOW(read(0, text, 0));
    SHOW(write(1, (void *)16, 4));
    return 0;
}
