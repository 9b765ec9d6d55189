/* Preloaded, counts the writes, syncs, removals and replacements of the files whose names match the
 * pattern FAULT_FILES. At call number FAULT_AT it does as FAULT says: `kill` or `stop` the process,
 * or act as a disk that is `full` from then on. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_full;

static void count(const char *path)
{
    static long calls;
    const char *files = getenv("FAULT_FILES");
    const char *fault = getenv("FAULT");
    const char *at = getenv("FAULT_AT");
    if (files == NULL || fault == NULL || at == NULL || fnmatch(files, basename(path), 0) != 0 ||
        ++calls != strtol(at, NULL, 10))
        return;
    is_full = strcmp(fault, "full") == 0;
    if (!is_full)
        raise(strcmp(fault, "kill") == 0 ? SIGKILL : SIGSTOP);
}

static void count_descriptor(int descriptor)
{
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0)
        count(path);
}

static bool has_room(int descriptor, off64_t end)
{
    struct stat status;
    count_descriptor(descriptor);
    if (!is_full || fstat(descriptor, &status) != 0 || end <= status.st_size)
        return true;
    errno = ENOSPC;
    return false;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    return has_room(descriptor, offset + (off64_t)size)
               ? syscall(SYS_pwrite64, descriptor, bytes, size, offset)
               : -1;
}

/* Some builds of SQLite seek and write. */
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    const off64_t offset = lseek64(descriptor, 0, SEEK_CUR);
    return offset < 0 || has_room(descriptor, offset + (off64_t)size)
               ? syscall(SYS_write, descriptor, bytes, size)
               : -1;
}

/* The machine stays up, so nothing needs to reach the disk. */
int fdatasync(int descriptor)
{
    count_descriptor(descriptor);
    return 0;
}

int unlink(const char *path)
{
    count(path);
    return (int)syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

int rename(const char *from, const char *to)
{
    count(to);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
