#include "analyzer/import/append.h"

#include "analyzer/db/database.h"
#include "analyzer/import/fingerprint.h"
#include "analyzer/import/warnings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_WAIT_MS = 20
};

enum outcome {
    FAILED,
    DONE,
    OVERTAKEN, /* another program has written the target meanwhile */
};

static bool cannot_append(const char *target, struct error *error)
{
    return error_set(error, "%s: cannot append to it: %s", target, strerror(errno));
}

/* Locks the first byte, which SQLite never does. */
static bool await_lock(int descriptor, const struct assembly *wanted, struct error *error)
{
    const struct load_options *options = wanted->options;
    const struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    for (bool told = false; fcntl(descriptor, F_OFD_SETLK, &lock) != 0; told = true) {
        if (errno != EAGAIN && errno != EACCES)
            return cannot_append(wanted->name, error);
        if (!told)
            load_warn(options, "%s: waiting for another import to finish", wanted->name);
        if (load_is_cancelled(options))
            return error_set(error, "cancelled");
        poll(NULL, 0, LOCK_WAIT_MS);
    }
    return true;
}

static bool is_still(const char *path, const struct stat *then)
{
    struct stat now;
    return lstat(path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

/* What is left to add, given what the target has. */
struct addition {
    struct plan plan; /* shares all but its sources */
    run_list runs;    /* share their texts */
    int64_t known_diagnostics;
};

static bool has_source(const struct plan *plan, const struct input_run *run)
{
    for (size_t index = 0; index < plan->sources.count; index++)
        if (plan->sources.items[index].run == run->place)
            return true;
    return false;
}

static bool plan_addition(sqlite3 *db, const struct assembly *wanted, struct addition *addition,
                          struct error *error)
{
    struct sequence sequence = {.db = db};
    *addition = (struct addition){.plan = *wanted->plan};
    memset(&addition->plan.sources, 0, sizeof addition->plan.sources);
    fingerprints_sift(&sequence, wanted->plan, &addition->plan, wanted->options);
    addition->known_diagnostics = sequence_number(&sequence, "SELECT count(*) FROM _diagnostic");
    int64_t last =
        sequence_number(&sequence, "SELECT max(number) FROM _run WHERE number < 1 << 62");
    for (size_t index = 0; index < wanted->run_count; index++) {
        struct input_run run = wanted->runs[index];
        if (!has_source(&addition->plan, &run))
            continue;
        run.number = ++last;
        ARRAY_PUSH(&addition->runs, run);
    }
    return sequence_end(&sequence, wanted->name, "cannot append to it", error);
}

static void say_nothing_is_new(const struct assembly *wanted)
{
    const message_list *unusable = &wanted->plan->unusable;
    if (unusable->count == 1)
        load_warn(wanted->options, "%s", unusable->items[0]);
    else if (unusable->count > 1)
        load_warn(wanted->options, "%s (and %zu more unusable)", unusable->items[0],
                  unusable->count - 1);
    load_warn(wanted->options, "%s: no input is new, so it is unchanged", wanted->name);
}

/* The group's rights go only with the group. */
static bool copy_rights(const struct draft *draft, const struct stat *old, struct error *error)
{
    const bool has_group = fchown(draft->descriptor, old->st_uid, old->st_gid) == 0 ||
                           fchown(draft->descriptor, (uid_t)-1, old->st_gid) == 0;
    return fchmod(draft->descriptor, old->st_mode & (has_group ? 0777U : 0707U)) == 0 ||
           cannot_append(draft->target, error);
}

static enum outcome add_to_copy(struct draft *draft, const struct assembly *wanted, sqlite3 *db,
                                const struct addition *addition, const struct stat *old,
                                struct error *error)
{
    struct assembly assembly = *wanted;
    assembly.plan = &addition->plan;
    assembly.runs = addition->runs.items;
    assembly.run_count = addition->runs.count;
    assembly.adds = true;
    if (!database_copy(db, draft->descriptor, draft->target, error) || !assemble(&assembly, error))
        return FAILED;
    /* Synced first, so that little time passes between this look and the change of name. */
    if (fdatasync(draft->descriptor) != 0) {
        cannot_append(draft->target, error);
        return FAILED;
    }
    if (!is_still(draft->target, old))
        return OVERTAKEN;
    draft->replace = true;
    const bool published =
        warn_of_draft(draft, addition->known_diagnostics, wanted->options, error) &&
        copy_rights(draft, old, error) && draft_publish(draft, error);
    return published ? DONE : FAILED;
}

static enum outcome extend(struct draft *draft, const struct assembly *wanted, int descriptor,
                           struct error *error)
{
    struct stat old;
    if (!await_lock(descriptor, wanted, error) ||
        (fstat(descriptor, &old) != 0 && !cannot_append(draft->target, error)))
        return FAILED;
    if (!is_still(draft->target, &old))
        return OVERTAKEN;
    sqlite3 *db = database_open(draft->target, error);
    if (db == NULL)
        return FAILED;
    struct addition addition;
    enum outcome outcome = plan_addition(db, wanted, &addition, error) ? DONE : FAILED;
    if (outcome == DONE && addition.runs.count == 0)
        say_nothing_is_new(wanted);
    else if (outcome == DONE)
        outcome = add_to_copy(draft, wanted, db, &addition, &old, error);
    ARRAY_FREE(&addition.plan.sources);
    ARRAY_FREE(&addition.runs);
    sqlite3_close(db);
    return outcome;
}

/* There is nothing to lock yet: of two at once, the second to finish starts again. */
static enum outcome create(struct draft *draft, const struct assembly *wanted, struct error *error)
{
    if (!assemble(wanted, error) || !warn_of_draft(draft, 0, wanted->options, error))
        return FAILED;
    draft->replace = false;
    if (draft_publish(draft, error))
        return DONE;
    return access(draft->target, F_OK) == 0 ? OVERTAKEN : FAILED;
}

static enum outcome try_once(struct draft *draft, const struct assembly *wanted,
                             struct error *error)
{
    const int descriptor = open(draft->target, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0 && errno == ENOENT)
        return create(draft, wanted, error);
    if (descriptor < 0) {
        cannot_append(draft->target, error);
        return FAILED;
    }
    const enum outcome outcome = extend(draft, wanted, descriptor, error);
    close(descriptor);
    return outcome;
}

bool append_runs(struct draft *draft, const struct assembly *wanted, struct error *error)
{
    enum outcome outcome = try_once(draft, wanted, error);
    while (outcome == OVERTAKEN &&
           (ftruncate(draft->descriptor, 0) == 0 || cannot_append(draft->target, error)))
        outcome = try_once(draft, wanted, error);
    return outcome == DONE;
}
