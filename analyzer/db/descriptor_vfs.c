#include "analyzer/db/descriptor_vfs.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/sharing/sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX DESCRIPTOR_VFS_PREFIX
#define UNUSED __attribute__((unused))

struct descriptor_file {
    sqlite3_file base;
    int descriptor;
    int last_errno;
    bool is_shared;         /* it has a name, and is read under SQLite's lock */
    struct page_map *pages; /* NULL for a plain file */
};

static sqlite3_vfs *system_vfs;
static sqlite3_vfs descriptor_vfs;

/* For the file that is being opened: its name may come from a user's SQL, and so holds no pointer.
 */
static _Thread_local struct page_map *opening_pages;

static int descriptor_of(sqlite3_file *file)
{
    return ((struct descriptor_file *)file)->descriptor;
}

static struct page_map *pages_of(sqlite3_file *file)
{
    return ((struct descriptor_file *)file)->pages;
}

static int failure(sqlite3_file *file, int result)
{
    ((struct descriptor_file *)file)->last_errno = errno;
    return result;
}

static int file_close(sqlite3_file *file)
{
    page_map_release(pages_of(file));
    return close(descriptor_of(file)) == 0 ? SQLITE_OK : SQLITE_IOERR_CLOSE;
}

static int file_read(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset)
{
    const ssize_t got =
        pages_of(file) != NULL
            ? page_map_read(pages_of(file), descriptor_of(file), buffer, (size_t)size, offset)
            : TEMP_FAILURE_RETRY(pread(descriptor_of(file), buffer, (size_t)size, offset));
    if (got < 0)
        return failure(file, SQLITE_IOERR_READ);
    memset((char *)buffer + got, 0, (size_t)(size - got));
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *file, const void *buffer, int size, sqlite3_int64 offset)
{
    for (ssize_t done = 0; done < size;) {
        const ssize_t put =
            pages_of(file) != NULL
                ? page_map_write(pages_of(file), descriptor_of(file), (const char *)buffer + done,
                                 (size_t)(size - done), offset + done)
                : TEMP_FAILURE_RETRY(pwrite(descriptor_of(file), (const char *)buffer + done,
                                            (size_t)(size - done), offset + done));
        if (put < 0)
            return failure(file, SQLITE_IOERR_WRITE);
        done += put;
    }
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    if (pages_of(file) != NULL) {
        page_map_cut(pages_of(file), size);
        return SQLITE_OK;
    }
    return ftruncate(descriptor_of(file), size) == 0 ? SQLITE_OK
                                                     : failure(file, SQLITE_IOERR_TRUNCATE);
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat status;
    if (fstat(descriptor_of(file), &status) != 0)
        return failure(file, SQLITE_IOERR_FSTAT);
    *size = pages_of(file) != NULL ? page_map_size(pages_of(file)) : status.st_size;
    return SQLITE_OK;
}

/* Whoever gives the file a name syncs it first. */
static int skip_sync(sqlite3_file *file UNUSED, int flags UNUSED)
{
    return SQLITE_OK;
}

static int file_lock(sqlite3_file *file, int level UNUSED)
{
    const bool is_busy = ((struct descriptor_file *)file)->is_shared &&
                         sharing_try(descriptor_of(file), SHARING_STATEMENT) == SHARING_BUSY;
    return is_busy ? SQLITE_BUSY : SQLITE_OK;
}

static int file_unlock(sqlite3_file *file, int level)
{
    if (((struct descriptor_file *)file)->is_shared && level == SQLITE_LOCK_NONE)
        sharing_release(descriptor_of(file), SHARING_STATEMENT);
    return SQLITE_OK;
}

static int check_reserved_lock(sqlite3_file *file UNUSED, int *reserved)
{
    *reserved = 0;
    return SQLITE_OK;
}

static int file_control(sqlite3_file *file, int operation, void *argument)
{
    if (operation != SQLITE_FCNTL_LAST_ERRNO)
        return SQLITE_NOTFOUND;
    *(int *)argument = ((struct descriptor_file *)file)->last_errno;
    return SQLITE_OK;
}

static int device_characteristics(sqlite3_file *file UNUSED)
{
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static int sector_size(sqlite3_file *file UNUSED)
{
    return 4096;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = file_close,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = skip_sync,
    .xFileSize = file_size,
    .xLock = file_lock,
    .xUnlock = file_unlock,
    .xCheckReservedLock = check_reserved_lock,
    .xFileControl = file_control,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = device_characteristics,
};

static const char *descriptor_digits(const char *name)
{
    return name != NULL && strncmp(name, PREFIX, strlen(PREFIX)) == 0 ? name + strlen(PREFIX)
                                                                      : NULL;
}

/* Sort files and attached databases go to the system's VFS. */
static int vfs_open(sqlite3_vfs *vfs UNUSED, const char *name, sqlite3_file *file, int flags,
                    int *granted)
{
    const char *digits = descriptor_digits(name);
    if (digits == NULL)
        return system_vfs->xOpen(system_vfs, name, file, flags, granted);
    file->pMethods = NULL;
    if ((flags & SQLITE_OPEN_MAIN_DB) == 0)
        return SQLITE_CANTOPEN;
    char *rest;
    const int descriptor =
        fcntl((int)strtol(digits, &rest, 10), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (descriptor < 0)
        return SQLITE_CANTOPEN;
    *(struct descriptor_file *)file =
        (struct descriptor_file){.base.pMethods = &methods,
                                 .descriptor = descriptor,
                                 .is_shared = *rest == ':',
                                 .pages = page_map_hold(opening_pages)};
    if (granted != NULL)
        *granted = flags;
    return SQLITE_OK;
}

static int vfs_access(sqlite3_vfs *vfs UNUSED, const char *name, int flags, int *exists)
{
    *exists = 0;
    return descriptor_digits(name) != NULL ? SQLITE_OK
                                           : system_vfs->xAccess(system_vfs, name, flags, exists);
}

static int vfs_full_pathname(sqlite3_vfs *vfs UNUSED, const char *name, int size, char *full)
{
    if (descriptor_digits(name) == NULL)
        return system_vfs->xFullPathname(system_vfs, name, size, full);
    snprintf(full, (size_t)size, "%s", name);
    return SQLITE_OK;
}

static void register_vfs(void)
{
    system_vfs = sqlite3_vfs_find(NULL);
    descriptor_vfs = *system_vfs;
    descriptor_vfs.zName = "passtrace-descriptor";
    descriptor_vfs.szOsFile += (int)sizeof(struct descriptor_file);
    descriptor_vfs.mxPathname += PATH_MAX;
    descriptor_vfs.xOpen = vfs_open;
    descriptor_vfs.xAccess = vfs_access;
    descriptor_vfs.xFullPathname = vfs_full_pathname;
    sqlite3_vfs_register(&descriptor_vfs, 0);
}

/* Frees `name`. */
static int open_by_name(char *name, int flags, sqlite3 **db)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    const int result = sqlite3_open_v2(name, db, flags, descriptor_vfs.zName);
    free(name);
    return result;
}

int descriptor_vfs_open_path(const char *path, int flags, sqlite3 **db)
{
    /* SQLite gives a meaning to names such as ":memory:" and "file:x". */
    return open_by_name(memory_format("%s%s", path[0] == '/' ? "" : "./", path), flags, db);
}

int descriptor_vfs_open_shared(int descriptor, const char *path, int flags, sqlite3 **db)
{
    return open_by_name(memory_format(PREFIX "%d:%s", descriptor, path), flags, db);
}

const char *descriptor_vfs_path(sqlite3 *db)
{
    const char *name = sqlite3_db_filename(db, "main");
    const char *digits = descriptor_digits(name);
    if (digits == NULL)
        return name != NULL && name[0] != '\0' ? name : NULL;
    const char *colon = strchr(digits, ':');
    return colon != NULL ? colon + 1 : NULL;
}

int descriptor_vfs_open_version(int descriptor, struct page_map *pages, int flags, sqlite3 **db)
{
    opening_pages = pages;
    const int result = open_by_name(memory_format(PREFIX "%d", descriptor), flags, db);
    opening_pages = NULL;
    return result;
}

int descriptor_vfs_open(int descriptor, int flags, sqlite3 **db)
{
    return descriptor_vfs_open_version(descriptor, NULL, flags, db);
}

int descriptor_vfs_errno(sqlite3 *db)
{
    int number = 0;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &number);
    return number != 0 ? number : sqlite3_system_errno(db);
}
