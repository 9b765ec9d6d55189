/* The least that a preloaded recorder can do: make a file for each process, and map it. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FILE_SIZE = 4096
};

__attribute__((constructor)) static void map_file(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%d", getenv("FILE_PREFIX"), (int)getpid());
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char *bytes = ftruncate(file, FILE_SIZE) == 0
                      ? mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        abort();
    *bytes = 1;
    close(file);
}
