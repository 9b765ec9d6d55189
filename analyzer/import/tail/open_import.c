#include "analyzer/import/tail/open_import.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/import/assemble.h"
#include "analyzer/readers/native/native.h"
#include "analyzer/symbols/symbols.h"

#include <string.h>
#include <sys/stat.h>

struct recording {
    const struct source *source;
    struct trace_reader *reader; /* NULL once it has ended */
    struct feed *feed;
    struct suspended_input *input;
    uint64_t stamp; /* of its file when that was last read */
};

struct open_import {
    const char *const *inputs;
    size_t count;
    struct load_options options;
    struct store *store;
    struct sink *sink;
    struct symbols symbols;
    struct plan *first_plan; /* NULL before the first advance */
    ARRAY(struct recording) recordings;
    struct map by_identity; /* to the index plus one */
    struct intern_table paths;
    ARRAY(uint64_t) stamps; /* by path minus one: as it was when last looked at */
    struct map followed;    /* a set of paths, which are not looked at again */
};

/* 0 if the file is gone. */
static uint64_t stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const uint64_t time =
        (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    return ((time * 31 + (uint64_t)status.st_size) * 31 + status.st_ino) | 1;
}

/* To tell a file's format takes a reading of all of it, so only new and changed ones are planned.
 */
static bool is_old_news(void *context, const char *path)
{
    struct open_import *import = context;
    const uint32_t id = intern(&import->paths, path, strlen(path));
    if (id > import->stamps.count)
        ARRAY_PUSH(&import->stamps, 0);
    if (map_get(&import->followed, id) != 0 ||
        (import->first_plan != NULL && trace_is_companion(path)))
        return true;
    const uint64_t before = import->stamps.items[id - 1];
    import->stamps.items[id - 1] = stamp_of(path);
    return import->stamps.items[id - 1] == before;
}

static bool keep_going(void *context, uint64_t bytes_read)
{
    (void)context;
    (void)bytes_read;
    return true;
}

struct open_import *open_import_begin(const char *const *inputs, size_t count,
                                      const struct load_options *options, struct store *store)
{
    struct open_import *import = memory_zeroed(1, sizeof *import);
    *import = (struct open_import){inputs, count, *options, .store = store};
    import->options.progress = NULL;
    import->options.warn = NULL;
    import->options.skips = is_old_news;
    import->options.context = import;
    import->sink = assemble_begin_run(store, options);
    import->symbols.options = options->symbols;
    return import;
}

/* Of the sink's current input, which it then ends or sets aside. */
static void feed_events(struct open_import *import, struct recording *recording)
{
    native_feed_all(recording->feed);
    if (trace_is_followed(recording->reader)) {
        recording->input = sink_input_suspend(import->sink);
        return;
    }
    struct error error;
    const bool is_whole = native_close(recording->feed, &error);
    assemble_end_input(import->sink, recording->source, is_whole ? NULL : &error);
    recording->reader = NULL;
}

static bool catch_up(struct open_import *import, struct recording *recording)
{
    const uint64_t before = recording->stamp;
    recording->stamp = stamp_of(recording->source->file->path);
    if (recording->reader == NULL)
        return recording->stamp == before;
    /* What led up to a crash is kept only by a reading that knows of it beforehand. */
    const struct trace_process *process = trace_process(recording->reader);
    const int signal = process->crash.signal;
    if (!trace_catch_up(recording->reader) || process->crash.signal != signal)
        return false;
    sink_input_resume(import->sink, recording->input);
    feed_events(import, recording);
    return true;
}

static void stop_watching(struct open_import *import, const char *path)
{
    map_add(&import->followed, intern(&import->paths, path, strlen(path)), 1);
}

static bool add_recording(struct open_import *import, const struct source *source,
                          struct error *error)
{
    static const struct read_progress progress = {keep_going, NULL};
    const char *path = source->file->path;
    /* A new snapshot of a recording that is followed has nothing that was not read. */
    const uint64_t known = map_get(&import->by_identity, source->probe.identity);
    if (known != 0)
        return import->recordings.items[known - 1].reader != NULL;
    struct recording recording = {source, .stamp = stamp_of(path)};
    recording.reader = trace_follow(path, source->copies.items, source->copies.count, error);
    if (recording.reader == NULL)
        return false;
    /* This lets the events that are there already be fed at once. */
    if (trace_is_followed(recording.reader) && !trace_catch_up(recording.reader))
        return error_set(error, "%s: it changed too quickly to be read", source->file->name);
    stop_watching(import, path);
    assemble_begin_input(import->sink, source);
    recording.feed =
        native_start(recording.reader, path, import->sink, &import->symbols, &progress);
    feed_events(import, &recording);
    ARRAY_PUSH(&import->recordings, recording);
    map_add(&import->by_identity, source->probe.identity, import->recordings.count);
    return true;
}

static const char *run_directory(const struct plan *plan)
{
    return plan->runs.items->directory != NULL ? plan->runs.items->directory : "";
}

static bool is_fit(const struct open_import *import, const struct plan *plan)
{
    bool fits = plan->database == NULL && plan->runs.count == 1 && import->options.run == NULL &&
                strcmp(run_directory(plan), run_directory(import->first_plan)) == 0;
    for (size_t index = 0; index < plan->sources.count; index++)
        fits &= plan->sources.items[index].format == &native_format;
    return fits;
}

enum tail_outcome open_import_advance(struct open_import *import, struct error *error)
{
    for (size_t index = 0; index < import->recordings.count; index++)
        if (!catch_up(import, &import->recordings.items[index]))
            return TAIL_FAILED;
    /* It is kept, since the recordings point into it. */
    struct plan *plan = memory_zeroed(1, sizeof *plan);
    if (!plan_make(plan, import->inputs, import->count, &import->options, error)) {
        plan_free(plan);
        free(plan);
        return import->first_plan != NULL ? TAIL_READ : TAIL_FAILED;
    }
    if (import->first_plan == NULL)
        import->first_plan = plan;
    if (!is_fit(import, plan))
        return TAIL_UNFIT;
    for (size_t index = 0; index < plan->sources.count; index++)
        if (!add_recording(import, &plan->sources.items[index], error))
            return TAIL_FAILED;
    return TAIL_READ;
}

void open_import_end(struct open_import *import)
{
    for (size_t index = 0; index < import->recordings.count; index++) {
        struct recording *recording = &import->recordings.items[index];
        if (recording->reader == NULL)
            continue;
        trace_stop_following(recording->reader);
        sink_input_resume(import->sink, recording->input);
        feed_events(import, recording);
    }
    const struct plan *plan = import->first_plan;
    const struct assembly assembly = {plan, plan->runs.items, 1, .options = &import->options};
    assemble_end_run(&assembly, plan->runs.items, import->sink, import->store);
}
