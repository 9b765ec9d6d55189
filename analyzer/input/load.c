#include "analyzer/input/load.h"

#include "analyzer/db/database.h"
#include "analyzer/db/draft.h"
#include "analyzer/input/plan.h"
#include "analyzer/input/read_ahead.h"
#include "analyzer/input/symbols.h"
#include "analyzer/support/memory.h"
#include "analyzer/support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct build {
    const struct load_options *options;
    struct store *store;
    struct sink *sink;
    struct symbols symbols;
    struct read_ahead *ahead;
    uint64_t bytes_done; /* of the sources before the current one */
    uint64_t bytes_total;
    bool cancelled;
};

static bool keep_going(void *context, uint64_t bytes_read)
{
    struct build *build = context;
    const struct load_options *options = build->options;
    /* A trace that is being written outgrows the size it was probed at. */
    const uint64_t done = build->bytes_done + bytes_read;
    if (!build->cancelled && options->progress != NULL)
        build->cancelled = !options->progress(options->context,
                                              done < build->bytes_total ? done : build->bytes_total,
                                              build->bytes_total);
    return !build->cancelled && !store_failed(build->store);
}

static void read_source(struct build *build, const struct plan *plan, size_t index)
{
    const struct source *source = &plan->sources.items[index];
    const struct input_format *format = source->format;
    const struct sink_input input = {
        .path = source->file->name,
        .format = format->name,
        .clock = source->probe.clock,
        .bytes = (int64_t)source->probe.bytes,
    };
    const struct read_progress progress = {keep_going, build};
    struct error error;
    sink_input_begin(build->sink, &input);
    const bool is_whole =
        format->read != NULL
            ? format->read(source->file->path, build->sink, &build->symbols, &progress, &error)
            : format->feed(read_ahead_take(build->ahead, index, &progress), source->probe.bytes,
                           build->sink, &progress, &error);
    if (!is_whole)
        sink_diagnostic(build->sink, "read_failed", 1, input_file_cause(source->file, &error));
    sink_input_end(build->sink);
    build->bytes_done += source->probe.bytes;
}

static void note_files_left_out(struct sink *sink, const struct plan *plan)
{
    for (size_t index = 0; index < plan->unusable.count; index++)
        sink_diagnostic(sink, "unusable_file", 1, plan->unusable.items[index]);
    for (size_t index = 0; index < plan->duplicates.count; index++)
        sink_diagnostic(sink, "duplicate_recording", 1, plan->duplicates.items[index]);
    if (plan->skipped == 0)
        return;
    const char *first = plan->first_skipped->name;
    char *message = plan->skipped == 1
                        ? memory_format("skipped 1 file that is no profile: %s", first)
                        : memory_format("skipped %zu files that are no profile, such as %s",
                                        plan->skipped, first);
    sink_diagnostic(sink, "skipped_files", plan->skipped, message);
    free(message);
}

static bool build_database(const struct plan *plan, int descriptor, const char *name,
                           const struct load_options *options, struct error *error)
{
    struct build build = {.options = options, .store = store_begin(descriptor, name)};
    build.sink = sink_create(build.store, options->spans);
    build.symbols.options = options->symbols;
    if (options->stacks)
        sink_keep_stacks(build.sink);
    if (options->allocations)
        sink_keep_allocations(build.sink);
    for (size_t index = 0; index < plan->sources.count; index++)
        build.bytes_total += plan->sources.items[index].probe.bytes;
    build.ahead = read_ahead_create(plan);
    for (size_t index = 0; index < plan->sources.count && keep_going(&build, 0); index++)
        read_source(&build, plan, index);
    read_ahead_free(build.ahead);
    note_files_left_out(build.sink, plan);
    sink_finish(build.sink);
    symbols_free(&build.symbols);
    keep_going(&build, 0);
    if (!build.cancelled)
        return store_commit(build.store, error);
    store_abandon(build.store);
    return error_set(error, "cancelled");
}

/* Up to three lines for each kind of diagnostic, and one that counts the rest. */
static void warn_of_diagnostics(sqlite3 *db, const struct load_options *options)
{
    static const char query[] =
        "SELECT CASE WHEN place <= 3 OR total = 4 THEN line ELSE printf("
        " '%d more files with %s; the diagnostic view lists them', total - 3, kind) END"
        " FROM (SELECT kind, coalesce(path || ': ', '') || message AS line,"
        "  row_number() OVER (PARTITION BY kind ORDER BY input_id, message) AS place,"
        "  count(*) OVER (PARTITION BY kind) AS total"
        "  FROM diagnostic LEFT JOIN input ON id = input_id)"
        " WHERE place <= 4 ORDER BY kind, place";
    sqlite3_stmt *statement = NULL;
    if (options->warn == NULL || sqlite3_prepare_v2(db, query, -1, &statement, NULL) != SQLITE_OK)
        return;
    while (sqlite3_step(statement) == SQLITE_ROW) {
        const char *line = (const char *)sqlite3_column_text(statement, 0);
        if (line != NULL)
            options->warn(options->context, line);
    }
    sqlite3_finalize(statement);
}

/* Under `2>&-` the database would become descriptor 2, and warnings would be written into it. */
static void occupy_standard_descriptors(void)
{
    int descriptor = 0;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO)
        descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        close(descriptor);
}

static sqlite3 *open_given_database(const struct input_file *file, struct error *error)
{
    return file->spool >= 0 ? database_open_descriptor(file->spool, file->name, error)
                            : database_open(file->path, error);
}

/* Roll-ups alone are small, and so need no writable disk. */
static int open_temporary(const struct load_options *options, struct error *error)
{
    if (options->spans || options->stacks)
        return scratch_open(error);
    const int descriptor = memfd_create("passtrace", MFD_CLOEXEC);
    if (descriptor < 0)
        error_set(error, "cannot create a database in memory: %s", strerror(errno));
    return descriptor;
}

static sqlite3 *open_temporary_database(const struct plan *plan, const struct load_options *options,
                                        struct error *error)
{
    const int descriptor = open_temporary(options, error);
    if (descriptor < 0)
        return NULL;
    const char *name = options->spans || options->stacks ? scratch_directory() : "memory";
    sqlite3 *db = build_database(plan, descriptor, name, options, error)
                      ? database_open_descriptor(descriptor, name, error)
                      : NULL;
    close(descriptor);
    return db;
}

sqlite3 *load_open(const char *const *inputs, size_t count, const struct load_options *options,
                   struct error *error)
{
    occupy_standard_descriptors();
    struct plan plan;
    sqlite3 *db = NULL;
    if (plan_make(&plan, inputs, count, options, error))
        db = plan.database != NULL ? open_given_database(plan.database, error)
                                   : open_temporary_database(&plan, options, error);
    plan_free(&plan);
    if (db != NULL)
        warn_of_diagnostics(db, options);
    return db;
}

static bool fill_draft(const struct draft *draft, const struct plan *plan,
                       const struct load_options *options, struct error *error)
{
    if (plan->database == NULL)
        return build_database(plan, draft->descriptor, draft->target, options, error);
    sqlite3 *source = open_given_database(plan->database, error);
    const bool copied =
        source != NULL && database_copy(source, draft->descriptor, draft->target, error);
    sqlite3_close(source);
    return copied;
}

static bool publish_draft(struct draft *draft, const struct load_options *options,
                          struct error *error)
{
    sqlite3 *db = database_open_descriptor(draft->descriptor, draft->target, error);
    if (db == NULL)
        return false;
    warn_of_diagnostics(db, options);
    sqlite3_close(db);
    return draft_publish(draft, error);
}

bool load_import(const char *const *inputs, size_t count, const char *target,
                 const struct load_options *options, struct error *error)
{
    occupy_standard_descriptors();
    struct draft draft;
    if (!draft_open(&draft, target, options->replace, error))
        return false;
    struct plan plan;
    const bool imported = plan_make(&plan, inputs, count, options, error) &&
                          fill_draft(&draft, &plan, options, error) &&
                          publish_draft(&draft, options, error);
    plan_free(&plan);
    draft_close(&draft);
    return imported;
}
