#include "analyzer/import/append.h"

#include "analyzer/base/scratch.h"
#include "analyzer/db/database.h"
#include "analyzer/db/merge/merge.h"
#include "analyzer/db/sharing/journal.h"
#include "analyzer/db/sharing/sharing.h"
#include "analyzer/import/fingerprint.h"
#include "analyzer/import/warnings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_WAIT_MS = 20,
    /* Readers get about as long to finish as a copy would take, within these bounds. */
    COPIED_BYTES_PER_MS = 500 << 10,
    LEAST_PATIENCE_MS = 500,
    MOST_PATIENCE_MS = 3000,
};

enum outcome {
    FAILED,
    DONE,
    OVERTAKEN, /* another program has written the target meanwhile */
    IN_USE,
};

static bool cannot_append(const char *target, struct error *error)
{
    return error_set(error, "%s: cannot append to it: %s", target, strerror(errno));
}

static bool await_other_appends(int descriptor, const struct assembly *wanted, struct error *error)
{
    const struct load_options *options = wanted->options;
    for (bool told = false;; told = true) {
        const enum sharing_result result = sharing_try(descriptor, SHARING_APPEND);
        if (result != SHARING_BUSY)
            return result == SHARING_TAKEN || cannot_append(wanted->name, error);
        if (!told)
            load_warn(options, "%s: waiting for another import to finish", wanted->name);
        if (load_is_cancelled(options))
            return error_set(error, "cancelled");
        poll(NULL, 0, LOCK_WAIT_MS);
    }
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
};

static bool has_source(const struct plan *plan, const struct input_run *run)
{
    for (size_t index = 0; index < plan->sources.count; index++)
        if (plan->sources.items[index].run == run->place)
            return true;
    return false;
}

static bool plan_addition(const struct assembly *wanted, struct addition *addition,
                          struct error *error)
{
    *addition = (struct addition){.plan = *wanted->plan};
    memset(&addition->plan.sources, 0, sizeof addition->plan.sources);
    struct sequence sequence = {.db = database_open(wanted->name, error)};
    if (sequence.db == NULL)
        return false;
    fingerprints_sift(&sequence, wanted->plan, &addition->plan, wanted->options);
    int64_t last =
        sequence_number(&sequence, "SELECT max(number) FROM _run WHERE number < 1 << 62");
    for (size_t index = 0; index < wanted->run_count; index++) {
        struct input_run run = wanted->runs[index];
        if (!has_source(&addition->plan, &run))
            continue;
        run.number = ++last;
        ARRAY_PUSH(&addition->runs, run);
    }
    const bool planned = sequence_end(&sequence, wanted->name, "cannot append to it", error);
    sqlite3_close(sequence.db);
    return planned;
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

static int should_stop(void *options)
{
    return load_is_cancelled(options);
}

static struct merge_job job_of(const struct assembly *wanted)
{
    return (struct merge_job){wanted->name, should_stop, (void *)wanted->options};
}

/* An append to a database that exists. */
struct extension {
    const struct assembly *wanted;
    struct draft *draft;
    int target;
    struct stat old; /* of the target, when the new inputs were told from the known ones */
    int source;      /* a database of the new runs */
};

static enum outcome add_to_copy(const struct extension *extension, struct error *error)
{
    struct draft *draft = extension->draft;
    const struct merge_job job = job_of(extension->wanted);
    sqlite3 *db = database_open(draft->target, error);
    const bool copied = db != NULL && database_copy(db, draft->descriptor, draft->target, error);
    sqlite3_close(db);
    if (!copied)
        return FAILED;
    struct merge *merge = merge_begin(draft->descriptor, &job);
    merge_add(merge, extension->source);
    if (!merge_end(merge, error))
        return FAILED;
    /* Synced first, so that little time passes between this look and the change of name. */
    if (fdatasync(draft->descriptor) != 0) {
        cannot_append(draft->target, error);
        return FAILED;
    }
    if (!is_still(draft->target, &extension->old))
        return OVERTAKEN;
    draft->replace = true;
    return copy_rights(draft, &extension->old, error) && draft_publish(draft, error) ? DONE
                                                                                     : FAILED;
}

/* Past a limit on the size of files, not even the writes that undo a change would succeed. */
static bool check_size_limit(const struct extension *extension, struct error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)extension->old.st_size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return cannot_append(extension->wanted->name, error);
}

/* The signal for a file that has reached its limit waits until the change is undone. */
static enum outcome change(const struct extension *extension, int patience_ms, struct error *error)
{
    const struct merge_job job = job_of(extension->wanted);
    sigset_t too_large;
    sigset_t before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    const enum merge_result result =
        merge_add_in_place(extension->source, patience_ms, &job, error);
    struct error later;
    if (result == MERGE_FAILED)
        journal_recover(job.name, &later);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result == MERGE_DONE ? DONE : result == MERGE_BUSY ? IN_USE : FAILED;
}

static enum outcome add_in_place(const struct extension *extension, struct error *error)
{
    const off_t copy_ms = extension->old.st_size / COPIED_BYTES_PER_MS;
    const int patience_ms = copy_ms < LEAST_PATIENCE_MS  ? LEAST_PATIENCE_MS
                            : copy_ms > MOST_PATIENCE_MS ? MOST_PATIENCE_MS
                                                         : (int)copy_ms;
    /* An append that waited for the old file soon lets go of it. */
    if (sharing_has_stale_client(extension->wanted->name)) {
        poll(NULL, 0, LEAST_PATIENCE_MS);
        if (sharing_has_stale_client(extension->wanted->name))
            return IN_USE;
    }
    for (int waited = 0; sharing_try(extension->target, SHARING_CHANGE) != SHARING_TAKEN;
         waited += LOCK_WAIT_MS) {
        if (waited >= patience_ms || load_is_cancelled(extension->wanted->options))
            return IN_USE;
        poll(NULL, 0, LOCK_WAIT_MS);
    }
    const enum outcome outcome = is_still(extension->wanted->name, &extension->old)
                                     ? change(extension, patience_ms, error)
                                     : OVERTAKEN;
    sharing_release(extension->target, SHARING_CHANGE);
    return outcome;
}

/* A journal is found by one name alone, so under another a killed append would look like damage.
 * In WAL mode a writer cannot keep our readers from seeing two states. */
static bool may_change_in_place(const struct extension *extension)
{
    struct stat now;
    return fstat(extension->target, &now) == 0 && now.st_nlink <= 1 &&
           !sharing_uses_wal(extension->target);
}

static enum outcome add_source(const struct extension *extension, struct error *error)
{
    if (!check_size_limit(extension, error))
        return FAILED;
    if (!may_change_in_place(extension))
        return add_to_copy(extension, error);
    const enum outcome outcome = add_in_place(extension, error);
    const struct assembly *wanted = extension->wanted;
    if (outcome != IN_USE)
        return outcome;
    if (load_is_cancelled(wanted->options))
        return FAILED;
    load_warn(wanted->options,
              "%s: another program is using it, so a copy gets the run and then its name; that "
              "program must open it again to see the run",
              wanted->name);
    return add_to_copy(extension, error);
}

/* The target is not touched before every input has been read. */
static enum outcome add_runs(struct extension *extension, const struct addition *addition,
                             struct error *error)
{
    struct assembly assembly = *extension->wanted;
    assembly.plan = &addition->plan;
    assembly.runs = addition->runs.items;
    assembly.run_count = addition->runs.count;
    assembly.name = scratch_directory();
    assembly.draft = NULL;
    assembly.descriptor = extension->source = scratch_open(error);
    if (extension->source < 0)
        return FAILED;
    const bool is_read = assemble(&assembly, error) &&
                         warn_of_file(extension->source, assembly.name, assembly.options, error);
    const enum outcome outcome = is_read ? add_source(extension, error) : FAILED;
    close(extension->source);
    return outcome;
}

static enum outcome extend(struct draft *draft, const struct assembly *wanted, int descriptor,
                           struct error *error)
{
    struct extension extension = {.wanted = wanted, .draft = draft, .target = descriptor};
    if (!await_other_appends(descriptor, wanted, error) || !journal_recover(draft->target, error) ||
        (fstat(descriptor, &extension.old) != 0 && !cannot_append(draft->target, error)))
        return FAILED;
    if (!is_still(draft->target, &extension.old))
        return OVERTAKEN;
    struct addition addition;
    enum outcome outcome = plan_addition(wanted, &addition, error) ? DONE : FAILED;
    if (outcome == DONE && addition.runs.count == 0)
        say_nothing_is_new(wanted);
    else if (outcome == DONE)
        outcome = add_runs(&extension, &addition, error);
    ARRAY_FREE(&addition.plan.sources);
    ARRAY_FREE(&addition.runs);
    return outcome;
}

/* There is nothing to lock yet: of two at once, the second to finish starts again. The merge
 * of no run makes the indexes that the next append will want. */
static enum outcome create(struct draft *draft, const struct assembly *wanted, struct error *error)
{
    const struct merge_job job = job_of(wanted);
    if (!assemble(wanted, error) ||
        !warn_of_file(draft->descriptor, draft->target, wanted->options, error) ||
        !merge_end(merge_begin(draft->descriptor, &job), error))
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
    if (outcome != DONE && load_is_cancelled(wanted->options))
        error_set(error, "cancelled");
    return outcome == DONE;
}
