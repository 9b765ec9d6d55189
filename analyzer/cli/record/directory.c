#include "analyzer/cli/record/directory.h"

#include "analyzer/base/memory.h"
#include "analyzer/frontend/command.h"
#include "analyzer/symbols/symbols_file.h"
#include "format/read/reader.h"
#include "format/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static enum record_file kind_by_name(const char *name)
{
    static const char extension[] = ".passtrace";
    const size_t extension_size = sizeof extension - 1;
    const char *last = strrchr(name, '.');
    if (!last)
        return RECORD_FILE_NONE;
    /* The patterns are slow, and most files are plain traces. */
    if (strcmp(last, extension) == 0 && !strstr(name, ".snapshot-"))
        return RECORD_FILE_TRACE;
    if (fnmatch("*-+([0-9]).@(time-trace?(-+([0-9])).json|mm_profdata|time-report)", name,
                FNM_EXTMATCH) == 0)
        return RECORD_FILE_PROFILE;
    if (fnmatch("*.snapshot-+([0-9]).passtrace?(.early)", name, FNM_EXTMATCH) == 0)
        return RECORD_FILE_SNAPSHOT;
    if (strcmp(last, extension) == 0)
        return RECORD_FILE_TRACE;
    if ((size_t)(last - name) < extension_size ||
        memcmp(last - extension_size, extension, extension_size) != 0)
        return RECORD_FILE_NONE;
    if (strcmp(last, ".ring") == 0)
        return RECORD_FILE_RING;
    const size_t digits = strspn(last + 1, "0123456789");
    return digits > 0 && last[1 + digits] == '\0' ? RECORD_FILE_PART : RECORD_FILE_NONE;
}

static bool begins_like(const char *start, size_t size, const char *sign)
{
    return size >= strlen(sign) && memcmp(start, sign, strlen(sign)) == 0;
}

/* A name is not enough to delete by. A writer that is killed as it starts leaves a blank file. */
static bool writer_made(const struct record_directory *directory, const char *name)
{
    struct stat status;
    if (fstatat(dirfd(directory->stream), name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return false;
    const int file = openat(dirfd(directory->stream), name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    static const char blank[TRACE_SNIFF_SIZE];
    char start[TRACE_SNIFF_SIZE];
    const ssize_t size = read(file, start, sizeof start);
    close(file);
    if (size < 0 || memcmp(start, blank, (size_t)size) == 0)
        return size >= 0;
    if (kind_by_name(name) == RECORD_FILE_PROFILE)
        return begins_like(start, (size_t)size, "{\"trace") ||
               begins_like(start, (size_t)size, "MMPD") ||
               begins_like(start, (size_t)size, "Report");
    return trace_sniff(start, (size_t)size) != TRACE_FILE_FOREIGN;
}

const char *record_directory_next(struct record_directory *directory, enum record_file *kind)
{
    for (const struct dirent *entry; (entry = readdir(directory->stream));) {
        *kind = kind_by_name(entry->d_name);
        if (*kind != RECORD_FILE_NONE &&
            !intern_find(&directory->earlier, entry->d_name, strlen(entry->d_name)))
            return entry->d_name;
    }
    rewinddir(directory->stream);
    return NULL;
}

/* Whatever fails here fails again, with a better name, for the directory itself. */
static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash, '/')) && slash[strspn(slash, "/")]; slash++) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool make(struct record_directory *directory, const char *name, bool fresh)
{
    directory->name = memory_format("%s", name);
    make_parents(directory->name);
    for (unsigned number = 2; mkdir(directory->name, 0777) != 0; number++) {
        if (errno != EEXIST || !fresh)
            return errno == EEXIST;
        free(directory->name);
        directory->name = memory_format("%s.%u", name, number);
    }
    directory->created = true;
    return true;
}

bool record_directory_open(struct record_directory *directory, const char *name, bool fresh,
                           struct error *error)
{
    *directory = (struct record_directory){0};
    if (!make(directory, name, fresh) || !(directory->path = realpath(directory->name, NULL)) ||
        !(directory->stream = opendir(directory->path)) ||
        access(directory->path, W_OK | X_OK) != 0)
        return error_set(error, "%s: cannot record into this directory: %s", directory->name,
                         strerror(errno));

    /* For record_directory_is_in_use(). Not flock, by which runs take turns to save their names. */
    fcntl(dirfd(directory->stream), F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    enum record_file kind;
    for (const char *file; (file = record_directory_next(directory, &kind));) {
        intern(&directory->earlier, file, strlen(file));
    }
    return true;
}

/* Anybody may have taken the name. */
void record_directory_follow_renewal(struct record_directory *directory)
{
    struct stat status;
    if (fstat(dirfd(directory->stream), &status) != 0 || status.st_nlink != 0)
        return;
    const int renewed = open(directory->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (renewed < 0)
        return;
    if (fstat(renewed, &status) == 0 && status.st_uid == geteuid() &&
        dup3(renewed, dirfd(directory->stream), O_CLOEXEC) >= 0)
        rewinddir(directory->stream);
    close(renewed);
}

bool record_directory_has_traces(const struct record_directory *directory)
{
    for (uint32_t id = 1; id <= directory->earlier.texts.count; id++) {
        if (writer_made(directory, intern_text(&directory->earlier, id)))
            return true;
    }
    return false;
}

bool record_directory_is_in_use(const struct record_directory *directory)
{
    struct flock lock = {.l_type = F_WRLCK};
    bool is_used =
        fcntl(dirfd(directory->stream), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    for (uint32_t id = 1; id <= directory->earlier.texts.count && !is_used; id++) {
        const char *name = intern_text(&directory->earlier, id);
        const int ring =
            kind_by_name(name) != RECORD_FILE_RING
                ? -1
                : openat(dirfd(directory->stream), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (ring >= 0) {
            is_used = ring_is_alive(ring);
            close(ring);
        }
    }
    return is_used;
}

/* A fold writes to files by their names, where another user could have put links. A ring file that
 * stays loses nothing. */
static bool is_ours_alone(const struct record_directory *directory)
{
    struct stat status;
    const mode_t others = geteuid() == 0 ? S_IWGRP | S_IWOTH : S_IWOTH;
    return fstat(dirfd(directory->stream), &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & others) == 0;
}

void record_directory_fold(struct record_directory *directory, const struct fold_witness *witness)
{
    enum record_file kind;
    for (const char *name; (name = record_directory_next(directory, &kind));) {
        if (kind != RECORD_FILE_RING || !is_ours_alone(directory))
            continue;
        char *path = memory_format("%s/%s", directory->path, name);
        struct error error;
        uint64_t recovered_events;
        if (trace_fold(path, witness, &recovered_events, &error) == FOLD_FAILED)
            command_say("%s; the ring file is kept", error.message);
        free(path);
    }
}

void record_directory_remove_earlier(struct record_directory *directory)
{
    /* The command is running. Traces go last, so that it cannot take a name that is half free. */
    static const enum record_file order[] = {RECORD_FILE_PROFILE, RECORD_FILE_SNAPSHOT,
                                             RECORD_FILE_RING, RECORD_FILE_PART, RECORD_FILE_TRACE};
    struct intern_table kept = {0};
    for (size_t step = 0; step < COUNT_OF(order); step++) {
        for (uint32_t id = 1; id <= directory->earlier.texts.count; id++) {
            const char *name = intern_text(&directory->earlier, id);
            if (kind_by_name(name) != order[step])
                continue;
            if (!writer_made(directory, name))
                command_say("%s/%s: kept, since it does not read as a trace", directory->name,
                            name);
            else if (unlinkat(dirfd(directory->stream), name, 0) != 0)
                command_say("%s/%s: cannot remove: %s", directory->name, name, strerror(errno));
            else
                continue;
            intern(&kept, name, strlen(name));
        }
    }
    intern_free(&directory->earlier);
    directory->earlier = kept;
    struct error error;
    if (!symbols_file_remove(directory->path, &error))
        command_fail(&error);
}

void record_directory_close(struct record_directory *directory, bool in_use)
{
    if (directory->stream)
        closedir(directory->stream);
    if (directory->created && !in_use)
        rmdir(directory->name);
    intern_free(&directory->earlier);
    free(directory->path);
    free(directory->name);
}
