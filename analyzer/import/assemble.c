#include "analyzer/import/assemble.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/base/scratch.h"
#include "analyzer/base/stream.h"
#include "analyzer/db/database.h"
#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/db/merge/merge.h"
#include "analyzer/import/read_ahead.h"
#include "analyzer/readers/join/join.h"
#include "analyzer/sink/digest/digest.h"
#include "analyzer/symbols/symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WRITE_BEHIND_BYTES = 2 << 20 /* of input */
};

struct build {
    const struct assembly *assembly;
    struct store *store;
    struct sink *sink;
    struct symbols symbols;
    struct read_ahead *ahead;
    uint64_t bytes_done; /* of the sources before the current one */
    uint64_t bytes_read; /* of the current one */
    uint64_t bytes_total;
    uint64_t next_write_behind;
    bool cancelled;
    const char *refused; /* the INPUT that expands without bound, if that is why */
};

static bool explain_cancel(const struct build *build, struct error *error)
{
    return build->refused != NULL
               ? error_set(error, "%s: %s", build->refused, stream_expansion_refusal)
               : error_set(error, "cancelled");
}

static void report_progress(struct build *build, uint64_t bytes_read)
{
    const struct load_options *options = build->assembly->options;
    /* A trace that is being written outgrows the size it was probed at. */
    const uint64_t done = build->bytes_done + bytes_read;
    if (!build->cancelled && options->progress != NULL)
        build->cancelled = !options->progress(options->context,
                                              done < build->bytes_total ? done : build->bytes_total,
                                              build->bytes_total);
}

static bool keep_going(void *context, uint64_t bytes_read)
{
    struct build *build = context;
    build->bytes_read = bytes_read;
    const uint64_t done = build->bytes_done + bytes_read;
    if (build->assembly->draft != NULL && done >= build->next_write_behind) {
        draft_write_behind(build->assembly->draft);
        build->next_write_behind = done + WRITE_BEHIND_BYTES;
    }
    report_progress(build, bytes_read);
    return !build->cancelled && !store_failed(build->store);
}

static bool keep_writing(void *context)
{
    struct build *build = context;
    return keep_going(build, build->bytes_read);
}

static bool only_keep_going(void *context, uint64_t done)
{
    (void)done;
    return keep_writing(context);
}

void assemble_begin_input(struct sink *sink, const struct source *source)
{
    const struct sink_input input = {
        .path = source->file->name,
        .format = source->format->name,
        .clock = source->probe.clock,
        .bytes = (int64_t)source->probe.bytes,
        .is_recorded_too = source->is_recorded_too,
    };
    sink_input_begin(sink, &input);
    if (source->is_recorded_too)
        sink_diagnostic(sink, "recorded_too", 1,
                        "a recording is of this compiler too, so these totals count towards no "
                        "whole; they have no times by which to join them");
}

void assemble_end_input(struct sink *sink, const struct source *source, const struct error *error)
{
    if (error != NULL)
        sink_diagnostic(sink, "read_failed", 1, input_file_cause(source->file, error));
    sink_input_end(sink);
}

static void end_input(struct build *build, const struct source *source, size_t index,
                      const struct error *error)
{
    assemble_end_input(build->sink, source, error);
    if (error != NULL && source->file->named &&
        strstr(error->message, stream_expansion_refusal) != NULL) {
        build->refused = source->file->name;
        build->cancelled = true;
    }
    STORE_INSERT(build->store, "_fingerprint", cell_id((int64_t)index + 1),
                 cell_integer((int64_t)source->probe.identity),
                 cell_integer(saturate(source->probe.events)));
    build->bytes_done += source->probe.bytes;
    build->bytes_read = 0;
}

static void read_source(struct build *build, const struct source *source, size_t index)
{
    const struct input_format *format = source->format;
    const struct read_progress progress = {keep_going, build};
    struct error error;
    assemble_begin_input(build->sink, source);
    bool is_whole = false;
    if (source->recording != NULL)
        error_set(&error, "left out: its recording was imported earlier; to join them, import all "
                          "again with --replace");
    else if (source->inner_run != 0)
        is_whole =
            format->read_run(source->file->path, source->inner_run, build->sink, &progress, &error);
    else if (format->read_copies != NULL)
        is_whole = format->read_copies(source->file->path, &source->copies, build->sink,
                                       &build->symbols, &progress, &error);
    else if (format->read != NULL)
        is_whole =
            format->read(source->file->path, build->sink, &build->symbols, &progress, &error);
    else
        is_whole =
            format->feed(read_ahead_take(build->ahead, index, &progress), source->probe.bytes,
                         build->sink, &build->symbols, &progress, &error);
    end_input(build, source, index, is_whole ? NULL : &error);
}

static bool join_totals(struct build *build, const struct source *profile, struct join *join,
                        struct error *error)
{
    const int64_t ts = join_time(join, profile->subject.time);
    join_advance(join, ts);
    struct sink_track *thread = join_track(join, join_thread(join, join_pid(join)), ts);
    return profile->format->join_totals(profile->file->path, thread, build->sink, error);
}

/* The profile follows the recording. Its spans become the recording's, and its own input has only
 * the diagnostics. */
static void read_pair(struct build *build, const struct source *recording, size_t index)
{
    const struct source *profile = recording + 1;
    const struct read_progress progress = {keep_going, build};
    const struct read_progress waiting = {only_keep_going, build};
    struct error error;
    struct error own_error;
    bool is_whole = true;
    const bool parses = profile->format->parse != NULL;
    struct parsed_input *parsed =
        parses ? read_ahead_take(build->ahead, index + 1, &waiting) : NULL;
    assemble_begin_input(build->sink, recording);
    struct join *join = join_open(recording->file->path, &recording->copies, &profile->subject,
                                  build->sink, &build->symbols, &progress, &error);
    if (join != NULL && parses)
        profile->format->join(parsed, join, build->sink, &build->symbols, &waiting);
    else if (join != NULL)
        is_whole = join_totals(build, profile, join, &own_error);
    end_input(build, recording, index, join != NULL && join_close(join, &error) ? NULL : &error);
    assemble_begin_input(build->sink, profile);
    if (parses)
        is_whole = profile->format->feed(parsed, profile->probe.bytes, build->sink, &build->symbols,
                                         &progress, &own_error);
    end_input(build, profile, index + 1, is_whole ? NULL : &own_error);
}

/* The run in whose directory lies the file that `message` starts with; NULL if in none. */
static const struct input_run *run_concerned(const struct plan *plan, const char *message)
{
    const struct input_run *found = NULL;
    size_t longest = 0;
    for (size_t index = 0; index < plan->runs.count; index++) {
        const char *directory = plan->runs.items[index].directory;
        const size_t size = directory != NULL ? strlen(directory) : 0;
        if (size > longest && strncmp(message, directory, size) == 0 && message[size] == '/') {
            found = &plan->runs.items[index];
            longest = size;
        }
    }
    return found;
}

static void note_messages(const struct build *build, const struct input_run *run, const char *kind,
                          const message_list *messages)
{
    for (size_t index = 0; index < messages->count; index++) {
        const struct input_run *owner =
            run_concerned(build->assembly->plan, messages->items[index]);
        if ((owner != NULL ? owner : build->assembly->runs)->place == run->place)
            sink_diagnostic(build->sink, kind, 1, messages->items[index]);
    }
}

/* What concerns no run in particular goes to the first. */
static void note_files_left_out(const struct build *build, const struct input_run *run)
{
    const struct plan *plan = build->assembly->plan;
    note_messages(build, run, "unusable_file", &plan->unusable);
    note_messages(build, run, "duplicate_recording", &plan->duplicates);
    if (plan->skipped == 0 || run != build->assembly->runs)
        return;
    const char *first = plan->first_skipped->name;
    char *message = plan->skipped == 1
                        ? memory_format("skipped 1 file that is no profile: %s", first)
                        : memory_format("skipped %zu files that are no profile, such as %s",
                                        plan->skipped, first);
    sink_diagnostic(build->sink, "skipped_files", plan->skipped, message);
    free(message);
}

/* A plan of nothing but the run's sources. Free those alone. */
static struct plan part_of(const struct plan *plan, const struct input_run *run)
{
    struct plan part = {0};
    for (size_t index = 0; index < plan->sources.count; index++)
        if (plan->sources.items[index].run == run->place)
            ARRAY_PUSH(&part.sources, plan->sources.items[index]);
    return part;
}

static uint64_t count_bytes(const struct assembly *assembly)
{
    uint64_t bytes = 0;
    for (size_t run = 0; run < assembly->run_count; run++) {
        struct plan part = part_of(assembly->plan, &assembly->runs[run]);
        for (size_t index = 0; index < part.sources.count; index++)
            bytes += part.sources.items[index].probe.bytes;
        ARRAY_FREE(&part.sources);
    }
    return bytes;
}

static void read_sources(struct build *build, const struct input_run *run)
{
    struct plan part = part_of(build->assembly->plan, run);
    struct sink_period recorded = SINK_NO_PERIOD;
    for (size_t index = 0; index < part.sources.count; index++)
        if (part.sources.items[index].probe.has_period)
            sink_period_extend(&recorded, part.sources.items[index].probe.period);
    sink_filter(build->sink, &build->assembly->options->filter, recorded);
    build->ahead = read_ahead_create(&part);
    for (size_t index = 0; index < part.sources.count && keep_going(build, 0); index++) {
        const struct source *source = &part.sources.items[index];
        if (index + 1 < part.sources.count && source[1].recording == source->file)
            read_pair(build, source, index++);
        else
            read_source(build, source, index);
    }
    read_ahead_free(build->ahead);
    ARRAY_FREE(&part.sources);
}

struct sink *assemble_begin_run(struct store *store, const struct load_options *options)
{
    struct sink *sink = sink_create(store, options->spans);
    if (options->only_paths)
        sink_keep_only_paths(sink);
    if (options->build_costs != NULL)
        sink_keep_build_costs(sink, options->build_costs);
    if (options->stacks)
        sink_keep_stacks(sink);
    if (options->allocations)
        sink_keep_allocations(sink);
    return sink;
}

void assemble_end_run(const struct assembly *assembly, const struct input_run *run,
                      struct sink *sink, struct store *store)
{
    note_files_left_out(&(struct build){.assembly = assembly, .sink = sink}, run);
    sink_finish(sink);
    STORE_INSERT(store, "_run", cell_integer(run->number), cell_text(assembly->options->label),
                 cell_text(run->directory));
    STORE_RUN(store, "UPDATE _input SET run = ?", cell_integer(run->number));
}

/* Makes a database of one run in an empty file. */
static bool read_run(struct build *build, const struct input_run *run, int descriptor,
                     const char *name, struct error *error)
{
    const struct load_options *options = build->assembly->options;
    build->store = store_begin(descriptor, name);
    store_watch(build->store, keep_writing, build);
    build->sink = assemble_begin_run(build->store, options);
    build->symbols = (struct symbols){.options = options->symbols};
    read_sources(build, run);
    assemble_end_run(build->assembly, run, build->sink, build->store);
    symbols_free(&build->symbols);
    keep_going(build, 0);
    if (!build->cancelled)
        return store_commit(build->store, error);
    store_abandon(build->store);
    return explain_cancel(build, error);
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

static const char *temporary_name(const struct load_options *options)
{
    return options->spans || options->stacks ? scratch_directory() : "memory";
}

static int should_stop(void *context)
{
    struct build *build = context;
    report_progress(build, 0);
    return build->cancelled;
}

static bool merge_later_runs(struct build *build, struct error *error)
{
    const struct assembly *assembly = build->assembly;
    const struct merge_job job = {assembly->name, should_stop, build};
    struct merge *merge = merge_begin(assembly->descriptor, &job);
    bool read = true;
    bool added = true;
    for (size_t index = 1; index < assembly->run_count && added; index++) {
        const int descriptor = open_temporary(assembly->options, error);
        read = descriptor >= 0 && read_run(build, &assembly->runs[index], descriptor,
                                           temporary_name(assembly->options), error);
        added = read && merge_add(merge, descriptor);
        if (descriptor >= 0)
            close(descriptor);
    }
    struct error later;
    const bool merged = merge_end(merge, read ? error : &later);
    return build->cancelled ? explain_cancel(build, error) : read && merged;
}

static bool add_digest(struct build *build, struct error *error)
{
    enum {
        STEPS_BETWEEN_QUESTIONS = 1000000
    };
    struct sequence sql = {0};
    sequence_check(&sql, descriptor_vfs_open(build->assembly->descriptor,
                                             SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, &sql.db));
    if (sql.failure == NULL)
        sqlite3_progress_handler(sql.db, STEPS_BETWEEN_QUESTIONS, should_stop, build);
    sequence_run(&sql, "PRAGMA journal_mode = OFF");
    sequence_run(&sql, "BEGIN");
    digest_store(&sql);
    sequence_run(&sql, "COMMIT");
    const bool added =
        sequence_end(&sql, build->assembly->name, "cannot write the database", error);
    sqlite3_close(sql.db);
    return build->cancelled ? explain_cancel(build, error) : added;
}

bool assemble(const struct assembly *assembly, struct error *error)
{
    struct build build = {.assembly = assembly, .bytes_total = count_bytes(assembly)};
    return read_run(&build, assembly->runs, assembly->descriptor, assembly->name, error) &&
           (assembly->run_count == 1 || merge_later_runs(&build, error)) &&
           (assembly->draft == NULL || add_digest(&build, error));
}

/* A merge gives tracks other ids, and the jobs of a ninja log are read from their spans. */
static bool needs_only_build_costs(const struct plan *plan, size_t run_count,
                                   const struct load_options *options)
{
    for (size_t index = 0; index < plan->sources.count; index++)
        if (plan->sources.items[index].format == &ninja_format)
            return false;
    return options->build_costs != NULL && run_count == 1;
}

sqlite3 *assemble_temporary(const struct plan *plan, const struct input_run *runs, size_t run_count,
                            const struct load_options *given, struct error *error)
{
    struct load_options own = *given;
    const struct load_options *options = &own;
    if (needs_only_build_costs(plan, run_count, given))
        own.spans = own.stacks = false;
    else
        own.build_costs = NULL;
    const struct assembly assembly = {
        .plan = plan,
        .runs = runs,
        .run_count = run_count,
        .options = options,
        .descriptor = open_temporary(options, error),
        .name = temporary_name(options),
    };
    if (assembly.descriptor < 0)
        return NULL;
    sqlite3 *db = assemble(&assembly, error)
                      ? database_open_descriptor(assembly.descriptor, assembly.name, error)
                      : NULL;
    close(assembly.descriptor);
    return db;
}
