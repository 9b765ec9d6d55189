#include "analyzer/import/plan.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/db/database.h"
#include "analyzer/import/match.h"
#include "analyzer/import/packed/repeats.h"
#include "analyzer/import/packed/unpack.h"

#include <string.h>

enum {
    MAX_RUN_DIGITS = 15
};

static void reject(struct plan *plan, const struct input_file *file, const char *cause)
{
    ARRAY_PUSH(&plan->unusable, memory_format("%s: %s", file->name, cause));
}

static void leave_out(struct plan *plan, const struct input_file *file,
                      const struct file_head *head)
{
    if (!file->named) {
        if (plan->skipped++ == 0)
            plan->first_skipped = file;
    } else if (head->size == 0) {
        reject(plan, file, "the file is empty");
    } else if (plan->wanted != NULL) {
        ARRAY_PUSH(&plan->unusable, memory_format("%s: no line of it is in the format %s",
                                                  file->name, plan->wanted->name));
    } else if (input_format_moved_column(head) != NULL) {
        ARRAY_PUSH(&plan->unusable,
                   memory_format("%s: '%s' is not the first of the compiler's columns; if a "
                                 "spreadsheet moved them, use the file that the compiler wrote",
                                 file->name, input_format_moved_column(head)));
    } else if (database_sniff(head->bytes, head->size) == DATABASE_NONE) {
        reject(plan, file, "not a passtrace trace or database, and holds no compiler's profile");
    } else {
        reject(plan, file,
               head->size < DATABASE_SNIFF_SIZE ? "the database is truncated"
                                                : "an SQLite database, but not one of passtrace");
    }
}

static bool is_companion(const struct source *source)
{
    return source->format->is_companion != NULL && source->format->is_companion(source->file->path);
}

static bool is_better(const struct source *source, const struct source *than)
{
    if (is_companion(source) != is_companion(than))
        return is_companion(than);
    return source->probe.period.end > than->probe.period.end ||
           (source->probe.period.end == than->probe.period.end &&
            source->probe.events > than->probe.events);
}

/* A recording's files are read as one, under the name of that which reaches furthest. */
static void add_source(struct plan *plan, struct map *sources_by_identity, struct source source)
{
    const uint64_t identity = source.probe.identity;
    if (identity == 0 || map_add(sources_by_identity, identity, plan->sources.count + 1)) {
        ARRAY_PUSH(&plan->sources, source);
        return;
    }
    struct source *kept = &plan->sources.items[map_get(sources_by_identity, identity) - 1];
    if (is_better(&source, kept)) {
        const struct source other = *kept;
        *kept = source;
        kept->copies = other.copies;
        source = other;
    }
    /* A shell's `*` names a trace's ring file too, which is no mistake. */
    const char *path = kept->file->path;
    if (is_companion(&source) && strncmp(source.file->path, path, strlen(path)) == 0)
        return;
    const bool is_equal = source.probe.events == kept->probe.events &&
                          source.probe.period.end == kept->probe.period.end;
    if (is_equal || !(source.probe.is_excerpt || kept->probe.is_excerpt)) {
        ARRAY_PUSH(&plan->duplicates, memory_format("%s: the same recording as %s; read once",
                                                    source.file->name, kept->file->name));
        return;
    }
    ARRAY_PUSH(&kept->copies, source.file->path);
    kept->probe.bytes += source.probe.bytes;
}

static void consider(struct plan *plan, struct map *sources_by_identity,
                     const struct input_file *file)
{
    struct error error;
    struct file_head head;
    if (!file_head_read(file->path, &head, &error)) {
        reject(plan, file, input_file_cause(file, &error));
        return;
    }
    if (database_sniff(head.bytes, head.size) == DATABASE_OURS) {
        /* One in a directory was most likely imported from the traces beside it. */
        if (file->named)
            plan->database = file;
        else if ((file->origin == ORIGIN_NAMED_ARCHIVE || file->origin == ORIGIN_INNER_ARCHIVE) &&
                 plan->packed_databases++ == 0)
            plan->first_packed_database = file;
        return;
    }
    if (input_is_accessory(file->path, &head))
        return;
    const struct format_search search = {file->path, &head, file->named, plan->wanted};
    format_list formats = {0};
    if (!input_formats_find(&search, &formats, &error))
        reject(plan, file, input_file_cause(file, &error));
    else if (formats.count == 0)
        leave_out(plan, file, &head);
    for (size_t index = 0; index < formats.count; index++) {
        struct source source = {.file = file, .format = formats.items[index]};
        if (!file->named && is_companion(&source))
            continue;
        if (source.format->probe(file->path, &source.probe, &error))
            add_source(plan, sources_by_identity, source);
        else
            reject(plan, file, input_file_cause(file, &error));
    }
    ARRAY_FREE(&formats);
}

/* True for a ninja log that was found beside or above the profiles of its own jobs. */
static bool repeats_profiles(const struct plan *plan, const struct source *log)
{
    if (log->format != &ninja_format || log->file->named)
        return false;
    const char *path = log->file->name;
    const size_t directory_size = (size_t)(strrchr(path, '/') + 1 - path);
    for (size_t index = 0; index < plan->sources.count; index++) {
        const struct source *other = &plan->sources.items[index];
        if (other->format != &ninja_format && strncmp(other->file->name, path, directory_size) == 0)
            return true;
    }
    return false;
}

static void leave_out_repeated_jobs(struct plan *plan)
{
    size_t kept = 0;
    for (size_t index = 0; index < plan->sources.count; index++) {
        const struct source source = plan->sources.items[index];
        if (repeats_profiles(plan, &source))
            ARRAY_PUSH(&plan->duplicates,
                       memory_format("%s: left out, since its jobs would count the profiles' time "
                                     "again; name it to read it",
                                     source.file->name));
        else
            plan->sources.items[kept++] = source;
    }
    plan->sources.count = kept;
}

/* The size of `path` up to the end of its innermost directory named run-K, or 0. */
static size_t run_directory_size(const char *path)
{
    size_t size = 0;
    for (const char *part = path, *end; (end = strchr(part, '/')) != NULL; part = end + 1) {
        const size_t digits = strncmp(part, "run-", 4) == 0 ? strspn(part + 4, "0123456789") : 0;
        if (digits > 0 && digits <= MAX_RUN_DIGITS && part + 4 + digits == end)
            size = (size_t)(end - path);
    }
    return size;
}

/* Among several, run-K is number K unless an earlier run has taken that. */
static void number_runs(run_list *runs)
{
    int64_t last = 0;
    for (size_t index = 0; index < runs->count; index++) {
        const char *directory = runs->count > 1 ? runs->items[index].directory : NULL;
        const int64_t wish = directory != NULL ? strtoll(strrchr(directory, '-') + 1, NULL, 10) : 0;
        last = runs->items[index].number = wish > last ? wish : last + 1;
    }
}

static void group_runs(struct plan *plan)
{
    struct intern_table directories = {0};
    for (size_t index = 0; index < plan->sources.count; index++) {
        struct source *source = &plan->sources.items[index];
        const char *path = (source->recording != NULL ? source->recording : source->file)->name;
        const size_t size = run_directory_size(path);
        source->run = intern(&directories, path, size) - 1;
        if (source->run == plan->runs.count)
            ARRAY_PUSH(&plan->runs, (struct input_run){
                                        .directory = size > 0 ? memory_copy_text(path, size) : NULL,
                                        .place = source->run});
    }
    intern_free(&directories);
    number_runs(&plan->runs);
}

/* When a run is asked for, those inside an only file are offered. */
static bool offer_inner_runs(struct plan *plan)
{
    if (plan->sources.count != 1 || plan->sources.items[0].format->count_runs == NULL)
        return false;
    struct source source = plan->sources.items[0];
    const int64_t count = source.format->count_runs(source.file->path);
    if (count < 2)
        return false;
    plan->sources.count = 0;
    for (source.inner_run = 1; source.inner_run <= count; source.inner_run++) {
        source.run = plan->runs.count;
        ARRAY_PUSH(&plan->sources, source);
        ARRAY_PUSH(&plan->runs,
                   (struct input_run){.number = source.inner_run, .place = source.run});
    }
    return true;
}

void run_list_free(run_list *runs)
{
    for (size_t index = 0; index < runs->count; index++) {
        free(runs->items[index].label);
        free(runs->items[index].directory);
    }
    ARRAY_FREE(runs);
}

static bool explain_nothing(const struct plan *plan, const char *const *inputs, size_t count,
                            struct error *error)
{
    const message_list *unusable = &plan->unusable;
    if (unusable->count == 1)
        return error_set(error, "%s", unusable->items[0]);
    if (unusable->count > 1)
        return error_set(error, "%s (and %zu more unusable)", unusable->items[0],
                         unusable->count - 1);
    return input_files_explain_none(inputs, count, error);
}

bool plan_make(struct plan *plan, const char *const *inputs, size_t count,
               const struct load_options *options, struct error *error)
{
    *plan = (struct plan){0};
    if (options->format != NULL) {
        plan->wanted = input_format_named(options->format, error);
        if (plan->wanted == NULL)
            return false;
    }
    if (!input_files_collect(inputs, count, options, &plan->files, &plan->unusable, error) ||
        !input_files_unpack(&plan->files, options, &plan->unusable, error))
        return false;
    struct map sources_by_identity = {0}; /* to the index plus one */
    for (size_t index = 0; index < plan->files.count; index++)
        if (options->skips == NULL ||
            !options->skips(options->context, plan->files.items[index].path))
            consider(plan, &sources_by_identity, &plan->files.items[index]);
    map_free(&sources_by_identity);
    leave_out_packed_repeats(plan, options);
    leave_out_repeated_jobs(plan);
    match_profiles(plan);
    if (options->run == NULL || !offer_inner_runs(plan))
        group_runs(plan);
    if (plan->database == NULL && plan->sources.count == 0) {
        plan->database = plan->first_packed_database;
        if (plan->packed_databases > 1)
            return error_set(
                error,
                "%s: one of %zu databases, which cannot be read together; unpack them and name one",
                plan->database->name, plan->packed_databases);
    }
    if (plan->database != NULL)
        return count == 1 || error_set(error, "%s: a database cannot be read with other inputs",
                                       plan->database->name);
    return plan->sources.count > 0 || explain_nothing(plan, inputs, count, error);
}

void plan_free(struct plan *plan)
{
    input_files_free(&plan->files);
    for (size_t index = 0; index < plan->sources.count; index++)
        ARRAY_FREE(&plan->sources.items[index].copies);
    ARRAY_FREE(&plan->sources);
    run_list_free(&plan->runs);
    message_list_free(&plan->unusable);
    message_list_free(&plan->duplicates);
}

sqlite3 *input_database_open(const struct input_file *file, struct error *error)
{
    sqlite3 *db = file->spool >= 0 ? database_open_descriptor(file->spool, file->name, error)
                                   : database_open(file->path, error);
    if (db == NULL && file->origin != ORIGIN_PLAIN) {
        const struct error cause = *error;
        error_set(error, "%s: %s", file->name, input_file_cause(file, &cause));
    }
    return db;
}
