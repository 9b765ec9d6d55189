/* Gives each format its place to write, and the result its name. */
#include "analyzer/export/job.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STEPS_PER_REPORT = 10000,
};

static bool is_standard_output(const struct export_options *options)
{
    return strcmp(options->target, "-") == 0;
}

static void write_stream(struct export_job *job, int descriptor)
{
    const struct export_format *format = job->options->format;
    const char *extension = strrchr(job->options->target, '.');
    FILE *out =
        job_stream(job, descriptor,
                   format->is_gzipped || (extension != NULL && strcmp(extension, ".gz") == 0));
    format->write(job, out);
    fclose(out);
}

static void write_file(struct export_job *job)
{
    struct draft draft;
    if (!draft_open_export(&draft, job->options->target, job->options->replace, job->error)) {
        job->failed = true;
        return;
    }
    write_stream(job, draft.descriptor);
    job->failed = !job_goes_on(job) || !draft_publish(&draft, job->error);
    draft_close(&draft);
}

/* A directory cannot be without a name, so it has a hidden one until it is whole. NULL on error. */
static char *make_hidden_directory(const char *target, struct error *error)
{
    struct stat status;
    if (lstat(target, &status) == 0) {
        error_set(error, "%s: exists already; tables go into a new directory", target);
        return NULL;
    }
    const bool is_free = errno == ENOENT;
    char *copy = memory_format("%s", target);
    char *hidden = memory_format("%s/.passtrace-export-XXXXXX", dirname(copy));
    free(copy);
    if (is_free && mkdtemp(hidden) != NULL)
        return hidden;
    error_set(error, "%s: cannot create the directory: %s", target, strerror(errno));
    free(hidden);
    return NULL;
}

static void write_directory(struct export_job *job)
{
    char *hidden = make_hidden_directory(job->options->target, job->error);
    if (hidden == NULL) {
        job->failed = true;
        return;
    }
    job->options->format->write_directory(job, hidden);
    /* If the name was taken meanwhile, this replaces nothing but an empty directory. */
    if (job_goes_on(job) && rename(hidden, job->options->target) != 0)
        job_fail_to_write(job);
    if (job->failed)
        scratch_remove_tree(hidden);
    free(hidden);
}

bool export_check_target(const struct export_options *options, struct error *error)
{
    if (options->format->write_directory != NULL) {
        char *hidden = make_hidden_directory(options->target, error);
        if (hidden == NULL)
            return false;
        rmdir(hidden);
        free(hidden);
    } else if (!is_standard_output(options)) {
        struct draft draft;
        if (!draft_open_export(&draft, options->target, options->replace, error))
            return false;
        draft_close(&draft);
    }
    return true;
}

static void protect(struct export_job *job, const char *path)
{
    struct stat input;
    struct stat target;
    if (stat(job->options->target, &target) == 0 && stat(path, &input) == 0 &&
        input.st_dev == target.st_dev && input.st_ino == target.st_ino)
        job_fail(job, "%s: is one of the inputs; choose another name", job->options->target);
}

static void protect_input(void *context, sqlite3_stmt *row)
{
    protect(context, sequence_text(row, 0));
}

static bool spares_inputs(struct export_job *job)
{
    if (job->options->replace)
        job_rows(job, "SELECT path FROM input", protect_input, job);
    if (job->options->replace && descriptor_vfs_path(job->db) != NULL)
        protect(job, descriptor_vfs_path(job->db));
    return !job->failed;
}

static int on_steps(void *context)
{
    return !job_goes_on(context);
}

bool export_write(sqlite3 *db, const struct export_options *options, struct error *error)
{
    struct export_job job = {.db = db, .options = options, .error = error};
    struct export_job base = {.db = options->base, .options = options, .error = error};
    if (!spares_inputs(&job) || (base.db != NULL && !spares_inputs(&base)))
        return false;
    sqlite3_progress_handler(db, STEPS_PER_REPORT, on_steps, &job);
    if (options->format->write_directory != NULL)
        write_directory(&job);
    else if (is_standard_output(options))
        write_stream(&job, STDOUT_FILENO);
    else
        write_file(&job);
    sqlite3_progress_handler(db, 0, NULL, NULL);
    return !job.failed;
}
