#include "analyzer/base/regular_file.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *descriptor_path(int descriptor)
{
    return memory_format("/proc/self/fd/%d", descriptor);
}

/* Only where /proc is missing can the file be swapped after it was looked at. */
static int reopen(int place, const char *path, int flags)
{
    const int reading = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    char *same = descriptor_path(place);
    const int descriptor = open(same, reading);
    free(same);
    return descriptor < 0 && errno == ENOENT ? open(path, reading | flags) : descriptor;
}

int regular_file_open(const char *path, int flags, struct error *error)
{
    const int place = open(path, O_PATH | O_CLOEXEC | flags);
    struct stat status;
    const bool exists = place >= 0 && fstat(place, &status) == 0;
    const bool is_special = exists && !S_ISREG(status.st_mode);
    const int descriptor = exists && !is_special ? reopen(place, path, flags) : -1;
    if (descriptor < 0)
        error_set(error, "%s: %s", path, is_special ? "not a regular file" : strerror(errno));
    if (place >= 0)
        close(place);
    return descriptor;
}

bool regular_file_is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}
