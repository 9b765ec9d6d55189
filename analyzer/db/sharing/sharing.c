#include "analyzer/db/sharing/sharing.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From sqlite.org/fileformat.html. */
enum {
    READ_VERSION_OFFSET = 19,
    WAL_VERSION = 2,
    SHARED_BYTES_OFFSET = (1 << 30) + 2,
    SHARED_BYTES = 510,
};

static const struct flock locks[] = {
    [SHARING_APPEND] = {.l_type = F_WRLCK, .l_start = 0, .l_len = 1},
    [SHARING_READ] = {.l_type = F_RDLCK, .l_start = 1, .l_len = 1},
    [SHARING_CHANGE] = {.l_type = F_WRLCK, .l_start = 1, .l_len = 1},
    [SHARING_STATEMENT] = {.l_type = F_RDLCK,
                           .l_start = SHARED_BYTES_OFFSET,
                           .l_len = SHARED_BYTES},
};

enum sharing_result sharing_try(int descriptor, enum sharing_lock lock)
{
    if (fcntl(descriptor, F_OFD_SETLK, &locks[lock]) == 0)
        return SHARING_TAKEN;
    return errno == EAGAIN || errno == EACCES ? SHARING_BUSY : SHARING_FAILED;
}

/* Where there are no locks, there are no appends either. */
void sharing_await(int descriptor, enum sharing_lock lock)
{
    TEMP_FAILURE_RETRY(fcntl(descriptor, F_OFD_SETLKW, &locks[lock]));
}

void sharing_release(int descriptor, enum sharing_lock lock)
{
    struct flock range = locks[lock];
    range.l_type = F_UNLCK;
    fcntl(descriptor, F_OFD_SETLK, &range);
}

bool sharing_is_being_changed(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    const bool is_busy = sharing_try(descriptor, SHARING_READ) == SHARING_BUSY;
    close(descriptor);
    return is_busy;
}

bool sharing_uses_wal(int descriptor)
{
    char version;
    return pread(descriptor, &version, 1, READ_VERSION_OFFSET) == 1 && version == WAL_VERSION;
}

static bool is_writable_descriptor_of(const char *link, const char *name)
{
    char found[PATH_MAX];
    struct stat status;
    const ssize_t size = readlink(link, found, sizeof found);
    return size == (ssize_t)strlen(name) && memcmp(found, name, (size_t)size) == 0 &&
           lstat(link, &status) == 0 && (status.st_mode & S_IWUSR) != 0;
}

/* It holds no lock between its statements, so only /proc tells. */
bool sharing_has_stale_client(const char *path)
{
    char *real = realpath(path, NULL);
    char *name = memory_format("%s (deleted)", real != NULL ? real : path);
    glob_t links = {0};
    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
    bool found = false;
    for (size_t index = 0; index < links.gl_pathc && !found; index++)
        found = is_writable_descriptor_of(links.gl_pathv[index], name);
    globfree(&links);
    free(name);
    free(real);
    return found;
}
