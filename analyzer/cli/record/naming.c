#include "analyzer/cli/record/naming.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/regular_file.h"
#include "analyzer/cli/record/spare_time.h"
#include "analyzer/cli/symbolize.h"
#include "analyzer/symbols/locate.h"
#include "analyzer/symbols/perf_map.h"
#include "format/ring.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_RUNNING_TRACE = 16 << 20, /* since it will be read again */
    PLACES_AT_ONCE = 1024,
};

struct seen_trace {
    struct stat status; /* when it was last read */
    bool has_ended;
    bool is_done; /* it has nothing to add but its places, and perhaps that a compiler ran */
};

struct seen_place {
    struct code_place place;
    bool is_owed; /* a trace that is done has it */
};

struct naming {
    struct record_directory *directory;
    struct resolver *resolver;
    struct spare_time *thread;
    struct intern_table trace_names;
    ARRAY(struct seen_trace) traces; /* by those ids, from 1 */
    struct symbols modules;          /* without names: `points_by_offset` leads to `places` */
    ARRAY(struct seen_place) places;
    ARRAY(struct code_place) pending; /* to be looked up */
    struct map refused;               /* modules that cannot be opened early */
    bool is_owing;                    /* the trace in hand is done */
    bool has_compiler;                /* among those that are */
};

struct naming *naming_new(struct record_directory *directory)
{
    struct naming *naming = memory_zeroed(1, sizeof *naming);
    naming->directory = directory;
    naming->resolver = resolver_new((struct resolver_options){0});
    return naming;
}

/* Every stack ends in the C library, whose debug information, where it is installed, takes longer
 * to unpack than many commands take to run. */
static void open_c_library(void *context)
{
    const struct naming *naming = context;
    Dl_info library;
    const int file = dladdr((const void *)gnu_get_libc_version, &library)
                         ? open(library.dli_fname, O_RDONLY | O_CLOEXEC)
                         : -1;
    if (file < 0)
        return;
    char *build_id = locate_build_id(file);
    close(file);
    resolver_open_early(resolver_module(naming->resolver, library.dli_fname, build_id));
    free(build_id);
}

static void note_place(void *context, struct code_place place)
{
    struct naming *naming = context;
    struct map *numbers = &place.module->points_by_offset[place.kind];
    if (map_add(numbers, place.offset, naming->places.count + 1)) {
        ARRAY_PUSH(&naming->places, (struct seen_place){.place = place});
        ARRAY_PUSH(&naming->pending, place);
    }
    naming->places.items[map_get(numbers, place.offset) - 1].is_owed |= naming->is_owing;
}

static bool has_generated_code(const struct trace_process *process)
{
    for (size_t id = 1; id < process->frame_count; id++)
        if (trace_frame_is_generated(&process->frames[id]))
            return true;
    return false;
}

static bool is_as_seen(const struct naming *naming, const char *name, const struct seen_trace *seen)
{
    struct stat now;
    return fstatat(dirfd(naming->directory->stream), name, &now, 0) == 0 &&
           regular_file_is_unchanged(&seen->status, &now);
}

static void read_trace(struct naming *naming, const char *path, struct seen_trace *seen)
{
    struct error error;
    struct trace_reader *reader = trace_open(path, &error);
    if (reader == NULL)
        return;
    const struct trace_process *process = trace_process(reader);
    struct record_findings findings = {0};
    record_findings_add_trace(&findings, reader);
    /* If it has grown since we looked, it would seem in the end to have been replaced. */
    seen->has_ended = is_as_seen(naming, basename(path), seen) &&
                      process->ending != ENDING_RUNNING && process->ending != ENDING_UNKNOWN &&
                      trace_totals(reader)->ring_path == NULL;
    naming->is_owing =
        seen->has_ended && !record_findings_have_news(&findings) && !has_generated_code(process);
    symbols_visit_places(&naming->modules, reader, note_place, naming);
    seen->is_done = naming->is_owing && !trace_failed(reader, &error);
    naming->has_compiler |= seen->is_done && findings.has_compiler;
    record_findings_free(&findings);
    trace_close(reader);
}

/* False if it is to be tried again. */
static bool look_up(struct naming *naming, struct code_place place, struct map *too_new)
{
    struct named_module *module = place.module;
    const uint64_t key = (uintptr_t)module;
    if (module->binary == NULL && !map_get(&naming->refused, key) && !map_get(too_new, key)) {
        struct resolver_module *binary =
            resolver_module(naming->resolver, module->path, module->build_id);
        const enum early_opening opening = resolver_open_early(binary);
        if (opening == EARLY_OPEN)
            module->binary = binary;
        else
            map_add(opening == EARLY_NEVER ? &naming->refused : too_new, key, 1);
    }
    if (module->binary != NULL)
        (place.kind == POINT_CALL ? resolver_call_frames : resolver_frames)(module->binary,
                                                                            place.offset);
    return !map_get(too_new, key);
}

/* The answers are dropped: it is the resolver's indexes and readable names that take the time. */
static void look_up_pending(struct naming *naming, struct spare_time *time)
{
    struct map too_new = {0};
    size_t left = 0;
    bool goes_on = true;
    for (size_t i = 0; i < naming->pending.count; i++) {
        const struct code_place place = naming->pending.items[i];
        goes_on = goes_on && !spare_time_is_over(time) &&
                  (i % PLACES_AT_ONCE != 0 || spare_time_remains(time));
        if (!goes_on || !look_up(naming, place, &too_new))
            naming->pending.items[left++] = place;
    }
    naming->pending.count = left;
    map_free(&too_new);
}

static void visit_trace(struct naming *naming, const char *name, struct spare_time *time)
{
    const uint32_t id = intern(&naming->trace_names, name, strlen(name));
    if (id > naming->traces.count)
        ARRAY_PUSH(&naming->traces, (struct seen_trace){0});
    struct seen_trace *seen = &naming->traces.items[id - 1];
    struct stat status;
    if (seen->has_ended || fstatat(dirfd(naming->directory->stream), name, &status, 0) != 0 ||
        status.st_size == seen->status.st_size)
        return;
    char *path = memory_format("%s/%s", naming->directory->path, name);
    char *ring = memory_format("%s" RING_SUFFIX, path);
    if ((status.st_size <= LARGEST_RUNNING_TRACE || access(ring, F_OK) != 0) &&
        spare_time_remains(time)) {
        seen->status = status;
        read_trace(naming, path, seen);
    }
    free(ring);
    free(path);
}

static void take_turn(void *context, struct spare_time *time)
{
    struct naming *naming = context;
    enum record_file kind;
    for (const char *name; (name = record_directory_next(naming->directory, &kind));)
        if (kind == RECORD_FILE_TRACE && !spare_time_is_over(time))
            visit_trace(naming, name, time);
    look_up_pending(naming, time);
}

void naming_start_early(struct naming *naming)
{
    naming->thread = spare_time_start(open_c_library, take_turn, naming);
}

void naming_stop_early(struct naming *naming)
{
    spare_time_stop(naming->thread);
    naming->thread = NULL;
}

/* The command may have removed or replaced one, whose places are then not to be named. */
static bool done_traces_stand(const struct naming *naming)
{
    for (uint32_t id = 1; id <= naming->traces.count; id++) {
        const struct seen_trace *seen = &naming->traces.items[id - 1];
        if (seen->is_done && !is_as_seen(naming, intern_text(&naming->trace_names, id), seen))
            return false;
    }
    return true;
}

static bool is_done(const struct naming *naming, const char *name)
{
    const uint32_t id = intern_find(&naming->trace_names, name, strlen(name));
    return id != 0 && naming->traces.items[id - 1].is_done;
}

static void naming_free(struct naming *naming)
{
    intern_free(&naming->trace_names);
    ARRAY_FREE(&naming->traces);
    symbols_free(&naming->modules);
    ARRAY_FREE(&naming->places);
    ARRAY_FREE(&naming->pending);
    map_free(&naming->refused);
    free(naming);
}

void naming_finish(struct naming *naming, struct record_findings *findings)
{
    resolver_confirm_early(naming->resolver);
    const bool keeps_done = done_traces_stand(naming);
    findings->has_compiler |= keeps_done && naming->has_compiler;
    ARRAY(struct code_place) owed = {0};
    for (size_t i = 0; keeps_done && i < naming->places.count; i++)
        if (naming->places.items[i].is_owed)
            ARRAY_PUSH(&owed, naming->places.items[i].place);

    const char *directory = naming->directory->path;
    ARRAY(char *) traces = {0};
    enum record_file kind;
    for (const char *name; (name = record_directory_next(naming->directory, &kind));)
        if (kind == RECORD_FILE_TRACE && !(keeps_done && is_done(naming, name)))
            ARRAY_PUSH(&traces, memory_format("%s/%s", directory, name));
    if (traces.count > 0 || owed.count > 0)
        symbolize_directory(directory, traces.items, traces.count,
                            (struct head_start){naming->resolver, owed.items, owed.count}, false,
                            record_findings_add_trace, findings);
    else
        resolver_free(naming->resolver);
    for (size_t i = 0; i < traces.count; i++)
        free(traces.items[i]);
    ARRAY_FREE(&traces);
    ARRAY_FREE(&owed);
    naming_free(naming);
}
