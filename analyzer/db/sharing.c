#include "analyzer/db/sharing.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sqlite3.h>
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

enum {
    BUSY_MILLISECONDS = 5000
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

/* A journal may end with the name of a super-journal, which a rollback deletes, whatever file that
 * is. Ours never do, and this one may be a stranger's. */
static bool may_roll_back(const char *journal)
{
    static const char magic[] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
    char end[sizeof magic - 1] = {0};
    const int descriptor = open(journal, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return true;
    const bool has_end = lseek(descriptor, -(off_t)sizeof end, SEEK_END) >= 0 &&
                         read(descriptor, end, sizeof end) == sizeof end;
    close(descriptor);
    return !has_end || memcmp(end, magic, sizeof end) != 0;
}

/* The first read rolls back, if the journal's writer is dead and had begun to change the file. */
static int roll_back(const char *path, const char *journal)
{
    sqlite3 *db = NULL;
    const int flags = may_roll_back(journal) ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    int result = sqlite3_open_v2(path, &db, flags, NULL);
    if (result == SQLITE_OK) {
        sqlite3_busy_timeout(db, BUSY_MILLISECONDS);
        result = sqlite3_exec(db, "PRAGMA schema_version", NULL, NULL, NULL);
        sqlite3_busy_timeout(db, 0);
    }
    /* If it had not begun, SQLite leaves the journal. While we hold this lock, it is nobody's. */
    if (result == SQLITE_OK && sqlite3_db_readonly(db, "main") == 0 &&
        sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK)
        unlink(journal);
    sqlite3_close(db);
    return result;
}

static bool explain(int result, const char *path, const char *journal, struct error *error)
{
    if (result == SQLITE_BUSY)
        return error_set(error, "%s: another program is changing it; try again when that is done",
                         path);
    if (!may_roll_back(journal))
        return error_set(error,
                         "%s: another program's change to it was interrupted; if you trust %s, "
                         "read the database once with sqlite3, which undoes that",
                         path, journal);
    return error_set(error,
                     "%s: a change to it was interrupted, and cannot be undone here (%s); run this "
                     "as a user who may write to it and its folder, or on a copy of both it and "
                     "%s, which must not be deleted",
                     path, sqlite3_errstr(result), journal);
}

bool sharing_recover(const char *path, struct error *error)
{
    char *real = realpath(path, NULL);
    if (real == NULL)
        return true;
    char *journal = memory_format("%s-journal", real);
    struct stat status;
    const bool is_there = stat(journal, &status) == 0 && S_ISREG(status.st_mode);
    const int result = is_there ? roll_back(real, journal) : SQLITE_OK;
    /* Damage is for whoever opens the file to tell. */
    const bool recovered = result == SQLITE_OK || result == SQLITE_CORRUPT ||
                           result == SQLITE_NOTADB || explain(result, path, journal, error);
    free(journal);
    free(real);
    return recovered;
}
