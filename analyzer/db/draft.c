#include "analyzer/db/draft.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/db/database.h"
#include "analyzer/db/sharing/journal.h"
#include "analyzer/db/sharing/sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_our_database(const char *path)
{
    char start[DATABASE_SNIFF_SIZE];
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const ssize_t size = read(descriptor, start, sizeof start);
    close(descriptor);
    return size > 0 && database_sniff(start, (size_t)size) == DATABASE_OURS;
}

/* SQLite would apply another database's journal to the new file, and ruin it. */
static bool check_no_journal(const char *target, struct error *error)
{
    static const char *const suffixes[] = {"-journal", "-wal"};
    for (size_t index = 0; index < COUNT_OF(suffixes); index++) {
        char *path = memory_format("%s%s", target, suffixes[index]);
        struct stat status;
        const bool found = stat(path, &status) == 0 && status.st_size > 0;
        free(path);
        if (found)
            return error_set(error,
                             access(target, F_OK) == 0
                                 ? "%s: another program is changing it, or left %s%s behind"
                                 : "%s: a database of that name left %s%s behind; remove that, or "
                                   "if you moved the database, move and rename it likewise",
                             target, target, suffixes[index]);
    }
    return true;
}

static bool cannot_create(const struct draft *draft, struct error *error)
{
    return error_set(error, "%s: cannot create the %s: %s", draft->target,
                     draft->is_export ? "file" : "database", strerror(errno));
}

static bool check_target(const struct draft *draft, struct error *error)
{
    const char *target = draft->target;
    struct stat status;
    if (lstat(target, &status) != 0)
        return errno == ENOENT && target[0] != '\0' ? check_no_journal(target, error)
                                                    : cannot_create(draft, error);
    if (S_ISLNK(status.st_mode))
        return error_set(error, "%s: is a symbolic link; name the file itself", target);
    if (draft->is_export && !S_ISREG(status.st_mode))
        return error_set(error, "%s: is no regular file; -o - writes to standard output", target);
    if (!draft->is_export && (!S_ISREG(status.st_mode) || !is_our_database(target)))
        return error_set(error, "%s: exists and is not a passtrace database; choose another name",
                         target);
    if (!draft->replace)
        return error_set(error, "%s: exists already; use --replace to replace it%s", target,
                         draft->is_export ? "" : ", or --append");
    return true;
}

/* An append that began after the look for its journal would leave that to the new file. */
static bool hold_off_appends(const char *target, int old, struct error *error)
{
    enum {
        STEP_MS = 20,
        PATIENCE_MS = 5000,
    };
    for (int waited = 0; sharing_try(old, SHARING_READ) == SHARING_BUSY; waited += STEP_MS) {
        if (waited >= PATIENCE_MS)
            return error_set(error, "%s: an import is appending to it; try again when that is done",
                             target);
        poll(NULL, 0, STEP_MS);
    }
    return true;
}

/* Calls `then` if the draft may have the target's name, and while that stays so. */
static bool if_may_replace(struct draft *draft, bool (*then)(struct draft *, struct error *),
                           struct error *error)
{
    const char *target = draft->target;
    if (!check_target(draft, error))
        return false;
    const int old = draft->is_export ? -1 : open(target, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool done =
        (old < 0 || (hold_off_appends(target, old, error) && journal_recover(target, error))) &&
        check_no_journal(target, error) && then(draft, error);
    if (old >= 0)
        close(old);
    return done;
}

static char *directory_of(const char *path)
{
    char *copy = memory_format("%s", path);
    char *directory = memory_format("%s", dirname(copy));
    free(copy);
    return directory;
}

static char *hidden_path_beside(const char *target)
{
    uint64_t salt;
    sqlite3_randomness(sizeof salt, &salt);
    char *directory = directory_of(target);
    char *path = memory_format("%s/.passtrace-import-%016" PRIx64, directory, salt);
    free(directory);
    return path;
}

static bool create(struct draft *draft, struct error *error)
{
    const char *target = draft->target;
    char *directory = directory_of(target);
    draft->descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    free(directory);
    /* NFS has no O_TMPFILE. There a SIGKILL leaves a hidden file, but never a bad target. */
    if (draft->descriptor < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
        draft->interim_path = hidden_path_beside(target);
        draft->descriptor = open(draft->interim_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    }
    if (draft->descriptor >= 0)
        return true;
    cannot_create(draft, error);
    free(draft->interim_path);
    return false;
}

bool draft_open(struct draft *draft, const char *target, bool replace, struct error *error)
{
    *draft = (struct draft){.descriptor = -1, .target = target, .replace = replace};
    return if_may_replace(draft, create, error);
}

bool draft_open_append(struct draft *draft, const char *target, struct error *error)
{
    *draft = (struct draft){.descriptor = -1, .target = target, .replace = true};
    return check_target(draft, error) && create(draft, error);
}

bool draft_open_export(struct draft *draft, const char *target, bool replace, struct error *error)
{
    *draft =
        (struct draft){.descriptor = -1, .target = target, .replace = replace, .is_export = true};
    return if_may_replace(draft, create, error);
}

static bool link_unnamed(const struct draft *draft, const char *path)
{
    char source[sizeof "/proc/self/fd/-2147483648"];
    snprintf(source, sizeof source, "/proc/self/fd/%d", draft->descriptor);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Fails with EEXIST rather than replace. Some file systems lack the first way, some the second. */
static bool take_free_name(const struct draft *draft)
{
    if (draft->interim_path == NULL)
        return link_unnamed(draft, draft->target);
    if (renameat2(AT_FDCWD, draft->interim_path, AT_FDCWD, draft->target, RENAME_NOREPLACE) == 0)
        return true;
    return errno == EINVAL && link(draft->interim_path, draft->target) == 0;
}

static bool take_used_name(struct draft *draft, struct error *error)
{
    if (draft->interim_path == NULL) {
        draft->interim_path = hidden_path_beside(draft->target);
        if (!link_unnamed(draft, draft->interim_path))
            return cannot_create(draft, error);
    }
    return rename(draft->interim_path, draft->target) == 0 || cannot_create(draft, error);
}

static bool take_name(struct draft *draft, struct error *error)
{
    if (take_free_name(draft))
        return true;
    if (errno != EEXIST)
        return cannot_create(draft, error);
    return if_may_replace(draft, take_used_name, error);
}

void draft_write_behind(const struct draft *draft)
{
    sync_file_range(draft->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); /* a failure shows later */
}

bool draft_publish(struct draft *draft, struct error *error)
{
    if (fdatasync(draft->descriptor) != 0)
        return cannot_create(draft, error);
    /* A signal between the link and the rename would leave the hidden name behind. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool published = take_name(draft, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return published;
}

void draft_close(struct draft *draft)
{
    close(draft->descriptor);
    if (draft->interim_path != NULL)
        unlink(draft->interim_path);
    free(draft->interim_path);
}
