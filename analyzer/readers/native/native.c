/* passtrace's own traces and ring files. */
#include "analyzer/readers/native/native.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/readers/native/arguments.h"
#include "analyzer/readers/native/code.h"
#include "analyzer/readers/native/crash.h"
#include "analyzer/readers/native/process.h"
#include "analyzer/readers/native/requests.h"
#include "analyzer/readers/native/spans.h"
#include "analyzer/readers/native/tunings.h"
#include "analyzer/readers/native/waits.h"
#include "format/chunk.h"
#include "format/notice.h"

#include <assert.h>
#include <fnmatch.h>
#include <string.h>

enum {
    EVENTS_PER_REPORT = 1 << 16
};

struct feed {
    struct trace_reader *reader;
    struct sink *sink;
    const struct read_progress *progress;
    uint64_t event_count;
    bool is_stopped;
    bool is_described; /* the sink has the facts of its process */
    size_t heaps_fed;
    const char *path;
    struct native_code code;
    struct native_tunings tunings;
    struct native_crash crash;
    uint32_t upid;
    uint32_t default_heap;
    uint32_t mapped_heap;
    int64_t cpu_hz; /* 0 before the first CPU sample */
    bool has_perf;
    struct native_arguments arguments;
    struct native_requests requests;
    struct fibers *fibers;
    ARRAY(struct native_thread) threads; /* by the reader's thread */
    ARRAY(uint32_t) names;               /* the sink's by the reader's; 0 until needed */
    size_t windows_entered;
    int64_t next_window_time;
    int64_t heap_time;       /* of the current window */
    struct map listed_heaps; /* a set of the reader's names: those with live samples in a list */
};

/* A file too short to sniff is a trace if it starts like one, or if its parts or ring file read. */
static bool is_stub(const char *path, const struct file_head *head)
{
    const uint32_t magic = CHUNK_FRAME_MAGIC;
    if (head->size >= TRACE_SNIFF_SIZE)
        return false;
    if (head->size >= sizeof magic && memcmp(head->bytes, &magic, sizeof magic) == 0)
        return true;
    struct error ignored;
    struct trace_reader *reader = trace_open(path, &ignored);
    if (reader == NULL)
        return false;
    trace_close(reader);
    return true;
}

/* By its name too, because the reader can still use a trace whose start is damaged. */
static bool recognizes(const char *path, const struct file_head *head)
{
    return trace_sniff(head->bytes, head->size) != TRACE_FILE_FOREIGN ||
           fnmatch("*.passtrace", path, 0) == 0 || is_stub(path, head);
}

static bool probe_trace(const char *path, struct input_probe *probe, struct error *error)
{
    struct trace_reader *reader = trace_open(path, error);
    if (reader == NULL)
        return false;
    *probe = (struct input_probe){
        .bytes = trace_totals(reader)->bytes,
        .identity = trace_process(reader)->recording_id,
        .events = trace_totals(reader)->events,
        .is_excerpt = trace_process(reader)->ending == ENDING_RUNNING ||
                      trace_process(reader)->windows[0].follows_loss,
        .clock = "wall",
        .has_period = true,
        .period = {trace_process(reader)->start_time, trace_process(reader)->last_time},
        .recorded = native_recorded(trace_process(reader)),
    };
    trace_close(reader);
    return true;
}

static uint32_t name_of(struct feed *feed, uint32_t name)
{
    ARRAY_RESERVE(&feed->names, (size_t)name + 1);
    uint32_t *known = &feed->names.items[name];
    if (*known == 0)
        *known = native_code_name(&feed->code, trace_name(feed->reader, name));
    return *known;
}

/* A heap that the program itself calls so must not pass for the one of mappings. */
static uint32_t named_heap(struct feed *feed, uint32_t name)
{
    static const char own[] = MAPPED_HEAP " (named)";
    if (name == 0)
        return feed->default_heap;
    const uint32_t heap = name_of(feed, name);
    return heap != feed->mapped_heap ? heap : sink_name(feed->sink, own, strlen(own));
}

static void feed_heap(struct feed *feed, const struct trace_heap *heap)
{
    if ((heap->flags & HEAP_FROM_MALLOC) != 0) {
        sink_inner_heap(feed->sink, feed->upid, named_heap(feed, heap->name));
    } else if (strcmp(trace_name(feed->reader, heap->name), "ocaml") == 0) {
        feed->code.ocaml.heap = sink_name(feed->sink, "ocaml runtime", strlen("ocaml runtime"));
        sink_inner_heap(feed->sink, feed->upid, feed->code.ocaml.heap);
    }
}

static void feed_alloc_mode(struct feed *feed, const struct trace_process *process)
{
    struct sink *sink = feed->sink;
    if ((process->flags & PROCESS_FORKED) != 0)
        sink_limit_coverage(sink, COVERAGE_SINCE_FORK);
    if (process->alloc_mode < ALLOC_COUNTS)
        return;
    sink_resident(sink, feed->upid, &(struct sink_resident){.malloc_heap = feed->default_heap});
    if ((process->flags & PROCESS_OWN_ALLOCATOR) != 0) {
        /* rustc's executable only calls its library, so nothing is missed that could be mended. */
        if (process->program == NULL || strcmp(process->program, "rustc") != 0)
            sink_diagnostic(
                sink, "own_allocator", 1,
                "the executable has its own malloc: only its libraries' calls are seen, "
                "and leaks are unknown; link the allocator as a shared library");
        sink_miss_releases(sink, feed->upid, feed->default_heap);
    } else {
        sink_expect_allocations(sink);
    }
}

/* What the events may refer to, as far as it is new. */
static void feed_definitions(struct feed *feed)
{
    const struct trace_process *process = trace_process(feed->reader);
    native_code_feed(&feed->code, feed->path, feed->upid);
    while (process->alloc_mode >= ALLOC_COUNTS && feed->heaps_fed < process->heap_count)
        feed_heap(feed, &process->heaps[feed->heaps_fed++]);
}

/* Once the facts are final: at the start, unless the recording is followed. */
static void describe_process(struct feed *feed)
{
    const struct trace_process *process = trace_process(feed->reader);
    native_feed_process(feed->sink, feed->upid, process);
    if (process->alloc_mode >= ALLOC_COUNTS)
        native_feed_resident(feed->sink, process, feed->upid, feed->default_heap);
    feed->is_described = true;
}

static void feed_thread_start(struct feed *feed, const struct trace_event *event)
{
    const struct sink_thread thread = {
        .upid = feed->upid,
        .tid = event->tid,
        .start_ts = event->time,
        .name = event->name != 0 ? trace_name(feed->reader, event->name) : NULL,
        .is_main = (event->flags & TRACE_MAIN_THREAD) != 0,
    };
    ARRAY_PUSH(&feed->threads,
               (struct native_thread){.track = sink_thread_begin(feed->sink, &thread)});
}

static void feed_bulk(struct feed *feed, struct sink_track *track, const struct trace_event *event)
{
    const struct sink_block block = {.ts = event->time,
                                     .heap = named_heap(feed, event->name),
                                     .size = (uint64_t)record_value(&event->record, 0, 0)};
    if (feed->tunings.is_paused)
        return;
    if (event->record.kind == RECORD_BULK_ALLOC)
        sink_alloc_bulk(track, &block, saturate((uint64_t)record_value(&event->record, 1, 0)));
    else
        sink_free_bulk(track, &block);
}

static struct sink_live_sample sample_of(struct feed *feed, struct sink_block block,
                                         const struct record *record)
{
    block.address = (uint64_t)record_value(record, SAMPLE_ADDRESS, 0);
    block.size = (uint64_t)record_value(record, SAMPLE_BYTES, 0);
    struct sink_origin origin = {
        .stack = native_code_stack(&feed->code, (uint64_t)record_value(record, SAMPLE_STACK, 0)),
        .is_sample = true,
        .objects = saturate((uint64_t)record_value(record, SAMPLE_OBJECTS, 1)),
    };
    if (block.heap == feed->default_heap)
        ocaml_runtime_claim_alloc(&feed->code.ocaml, &block, &origin);
    return (struct sink_live_sample){block, origin};
}

static void feed_sample(struct feed *feed, struct sink_track *track,
                        const struct trace_event *event)
{
    const struct sink_block block = {.ts = event->time, .heap = named_heap(feed, event->name)};
    struct sink_live_sample sample = sample_of(feed, block, &event->record);
    /* The window's list has it, if it lived on. */
    if (event->time < feed->heap_time)
        sample.block.address = 0;
    sink_alloc_from(track, &sample.block, &sample.origin);
}

/* The heaps and the requests start from what was live as the next window begins. */
static void enter_window(struct feed *feed)
{
    const struct trace_process *process = trace_process(feed->reader);
    const struct trace_window *window = &process->windows[feed->windows_entered++];
    feed->next_window_time =
        feed->windows_entered < process->window_count ? window[1].start : INT64_MAX;
    feed->heap_time = window->follows_loss ? window->heap_time : 0;
    native_requests_enter(&feed->requests, window);
    ARRAY(struct sink_live_sample) samples = {0};
    for (size_t index = 0; index < window->live_sample_count; index++) {
        const struct trace_live_sample *live =
            &process->live_samples[window->first_live_sample + index];
        const struct sink_block block = {.ts = window->start, .heap = named_heap(feed, live->heap)};
        const struct record record = {.value_count = SAMPLE_VALUE_COUNT, .values = live->values};
        map_add(&feed->listed_heaps, live->heap, 1);
        ARRAY_PUSH(&samples, sample_of(feed, block, &record));
    }
    if (window != process->windows)
        sink_resume_heaps(feed->sink, feed->upid, window->start, samples.items, samples.count);
    for (size_t index = 0; window == process->windows && index < samples.count; index++)
        sink_earlier_sample(feed->sink, feed->upid, &samples.items[index].block,
                            &samples.items[index].origin);
    ARRAY_FREE(&samples);
}

static void feed_kept_from(const struct feed *feed, struct sink_track *track,
                           const struct trace_event *event)
{
    const int64_t start = trace_process(feed->reader)->windows[event->window].start;
    sink_thread_unknown(track, (struct time_range){start, start + event->record.values[0]},
                        event->window == 0 ? UNKNOWN_ROTATED : UNKNOWN_BETWEEN_SNAPSHOTS);
}

static void feed_mapping(struct feed *feed, struct sink_track *track,
                         const struct trace_event *event)
{
    const struct record *record = &event->record;
    const struct sink_block block = {
        .ts = event->time,
        .heap = feed->mapped_heap,
        .address = (uint64_t)record_value(record, MAPPING_ADDRESS, 0),
        .size = (uint64_t)record_value(record, MAPPING_BYTES, 0),
    };
    const struct sink_mapping mapping = {
        .change = record_value(record, MAPPING_CHANGE, 0),
        .flags = (unsigned)record_value(record, MAPPING_FLAGS, 0),
        .stack = native_code_stack(&feed->code, (uint64_t)record_value(record, MAPPING_STACK, 0)),
    };
    if (!feed->tunings.misses_unmappings)
        sink_mapping(track, &block, &mapping);
}

static void feed_cpu(struct feed *feed, struct sink_track *track, const struct trace_event *event)
{
    const struct record *record = &event->record;
    const int64_t flags = record_value(record, CPU_FLAGS, 0);
    const uint32_t stack =
        native_code_stack(&feed->code, (uint64_t)record_value(record, CPU_STACK, 0));
    const struct sink_weight weight = {(flags & CPU_IN_RECORDER) != 0 ? SINK_RECORDER_STACK : stack,
                                       SINK_RUNNING, record_value(record, CPU_DURATION, -1), 1};
    sink_sample(track, event->time, &weight, 0);
    feed->cpu_hz = record_value(record, CPU_HZ, 0);
    feed->has_perf |= (flags & CPU_HAS_PERF) != 0;
}

static void feed_collection(struct feed *feed, struct sink_track *track,
                            const struct trace_event *event)
{
    const struct record *record = &event->record;
    const struct sink_collection collection = {
        .ts = record_value(record, GC_START_TIME, -1),
        .dur = record_value(record, GC_DURATION, -1),
        .pool = name_of(feed, event->name),
        .cause = native_text_as_name(feed->sink, record),
        .this_thread = (record_value(record, GC_FLAGS, 0) & GC_THIS_THREAD) != 0,
    };
    sink_collection(track, &collection);
}

static void feed_record(struct feed *feed, struct sink_track *track,
                        const struct trace_event *event)
{
    const struct record *record = &event->record;
    switch (record->kind) {
    case RECORD_MARK:
        sink_mark(track, event->time, name_of(feed, event->name));
        break;
    case RECORD_GAP:
        if (record_value(record, GAP_EVENTS, -1) == GAP_PAUSED)
            break;
        requests_note_gap(feed->requests.all, event->time + record_value(record, GAP_DURATION, 0));
        sink_gap(track, event->time, record_value(record, GAP_DURATION, -1),
                 record_value(record, GAP_EVENTS, -1));
        break;
    case RECORD_GC:
        feed_collection(feed, track, event);
        break;
    case RECORD_SUM:
    case RECORD_PEAK:
        sink_count(track, name_of(feed, event->name),
                   record->kind == RECORD_SUM ? SINK_SUM : SINK_PEAK, record_value(record, 0, 0));
        break;
    case RECORD_LEVEL:
        sink_level(track, event->time, name_of(feed, event->name), record_value(record, 0, 0));
        break;
    case RECORD_BULK_ALLOC:
    case RECORD_BULK_FREE:
        feed_bulk(feed, track, event);
        break;
    case RECORD_SAMPLE:
        feed_sample(feed, track, event);
        break;
    case RECORD_KEPT_FROM:
        feed_kept_from(feed, track, event);
        break;
    case RECORD_MAPPING:
        feed_mapping(feed, track, event);
        break;
    case RECORD_WAIT:
        native_feed_wait(&feed->code, track, event);
        break;
    case RECORD_CPU:
        feed_cpu(feed, track, event);
        break;
    case RECORD_SPAN_ARG:
        native_feed_argument(&feed->arguments, track, event);
        break;
    case RECORD_ASYNC_BEGIN:
        native_feed_request(&feed->requests, track, event, name_of(feed, event->name));
        break;
    case RECORD_ASYNC_END:
    case RECORD_LINK:
        native_feed_request(&feed->requests, track, event, 0);
        break;
    case RECORD_HEAP_RELEASE:
        sink_release_heap(track, event->time, named_heap(feed, event->name));
        break;
    case RECORD_PROCESS_COST: {
        const struct profile_cost cost = native_cost(record);
        sink_process_cost(feed->sink, feed->upid, &cost);
        break;
    }
    default:
        break;
    }
}

static void feed_block(struct feed *feed, struct sink_track *track, const struct trace_event *event)
{
    struct sink_block block = {
        .ts = event->time,
        .heap = named_heap(feed, event->name),
        .address = event->address,
        .size = event->size,
    };
    if (event->type == TRACE_ALLOC) {
        /* A busy thread takes a moment to notice a change, and this block's release may be unseen.
         */
        if (feed->tunings.is_paused || (event->name == 0 && feed->tunings.misses_malloc_releases))
            return;
        struct sink_origin origin = {.stack = native_code_stack(&feed->code, event->stack),
                                     .objects = 1};
        if (block.heap == feed->default_heap)
            ocaml_runtime_claim_alloc(&feed->code.ocaml, &block, &origin);
        sink_alloc_from(track, &block, &origin);
    } else if (event->time >= feed->heap_time || map_get(&feed->listed_heaps, event->name) == 0) {
        if (block.heap == feed->default_heap)
            ocaml_runtime_claim_free(&feed->code.ocaml, &block);
        sink_free(track, &block);
    }
}

void native_feed(struct feed *feed, const struct trace_event *event)
{
    while (event->time >= feed->next_window_time)
        enter_window(feed);
    if (event->time >= feed->tunings.next_time)
        native_tunings_advance(&feed->tunings, event->time);
    if (event->type == TRACE_THREAD_START)
        feed_thread_start(feed, event);
    assert(event->thread < feed->threads.count);
    struct native_thread *thread = &feed->threads.items[event->thread];
    struct sink_track *track = thread->track;
    if (feed->code.process->crash.signal != 0)
        native_crash_watch(&feed->crash, &feed->code, track, event);
    switch (event->type) {
    case TRACE_THREAD_END:
        native_feed_core_times(trace_process(feed->reader), track, event);
        sink_thread_end(track, event->time, (event->flags & TRACE_UNFINISHED) != 0);
        break;
    case TRACE_BEGIN:
        if (event->record.kind != RECORD_FIBER || !native_switch_fiber(thread, feed->fibers, event))
            native_feed_begin(thread, feed->sink, event, name_of(feed, event->name));
        break;
    case TRACE_END:
        native_feed_end(thread, event);
        break;
    case TRACE_RECORD:
        feed_record(feed, track, event);
        break;
    case TRACE_ALLOC:
    case TRACE_FREE:
        feed_block(feed, track, event);
        break;
    default:
        break;
    }
}

const struct trace_event *native_next(struct feed *feed)
{
    if (++feed->event_count % EVENTS_PER_REPORT == 0 &&
        !feed->progress->report(feed->progress->context, trace_totals(feed->reader)->bytes_read))
        feed->is_stopped = true;
    return feed->is_stopped ? NULL : trace_next(feed->reader);
}

static void feed_problems(const struct feed *feed)
{
    const struct trace_problem *problems = NULL;
    const size_t count = trace_problems(feed->reader, &problems);
    for (size_t index = 0; index < count; index++) {
        const struct trace_problem *problem = &problems[index];
        const bool is_rotation = strcmp(problem->kind, "rotated") == 0;
        char *message = is_rotation
                            ? native_describe_windows(trace_process(feed->reader), problem->message)
                            : NULL;
        sink_diagnostic(feed->sink, problem->kind, problem->count,
                        is_rotation ? message : problem->message);
        free(message);
        if (strcmp(problem->kind, notice_kinds[NOTICE_ALLOCATOR_UNSEEN].word) == 0)
            sink_miss_releases(feed->sink, feed->upid, feed->default_heap);
        if (!problem->loses_blocks)
            continue;
        sink_limit_coverage(feed->sink, is_rotation ? COVERAGE_WINDOW : COVERAGE_LOSSY);
    }
}

struct feed *native_start(struct trace_reader *reader, const char *path, struct sink *sink,
                          struct symbols *symbols, const struct read_progress *progress)
{
    if (reader == NULL)
        return NULL;
    const struct trace_process *process = trace_process(reader);
    struct feed *feed = memory_zeroed(1, sizeof *feed);
    *feed = (struct feed){.reader = reader, .sink = sink, .progress = progress, .path = path};
    feed->default_heap = sink_name(sink, "malloc", strlen("malloc"));
    feed->mapped_heap = sink_name(sink, MAPPED_HEAP, strlen(MAPPED_HEAP));
    feed->upid = sink_process_begin(sink);
    native_feed_unknown(sink, process);
    feed->arguments = (struct native_arguments){.reader = reader, .sink = sink};
    feed->requests =
        (struct native_requests){reader, sink, .all = requests_create(sink, feed->upid)};
    feed->fibers = fibers_create(sink, feed->upid);
    feed->code = (struct native_code){.sink = sink, .symbols = symbols, .process = process};
    feed_alloc_mode(feed, process);
    if (!trace_is_followed(reader))
        describe_process(feed);
    feed_definitions(feed);
    enter_window(feed);
    feed->tunings =
        (struct native_tunings){.sink = sink,
                                .process = process,
                                .requests = feed->requests.all,
                                .upid = feed->upid,
                                .mapped_heap = feed->mapped_heap,
                                .malloc_heaps = {feed->default_heap, feed->code.ocaml.heap},
                                .mode = process->alloc_mode};
    native_tunings_learn(&feed->tunings, trace_is_followed(reader));
    return feed;
}

struct feed *native_open(const char *path, const copy_paths *copies, struct sink *sink,
                         struct symbols *symbols, const struct read_progress *progress,
                         struct error *error)
{
    return native_start(trace_open_with(path, copies->items, copies->count, error), path, sink,
                        symbols, progress);
}

void native_feed_all(struct feed *feed)
{
    feed_definitions(feed);
    feed->tunings.malloc_heaps[1] = feed->code.ocaml.heap;
    native_tunings_learn(&feed->tunings, trace_is_followed(feed->reader));
    for (const struct trace_event *event; (event = native_next(feed)) != NULL;)
        native_feed(feed, event);
}

const struct trace_process *native_process(const struct feed *feed)
{
    return trace_process(feed->reader);
}

uint32_t native_upid(const struct feed *feed)
{
    return feed->upid;
}

struct sink_track *native_track(const struct feed *feed, uint32_t thread)
{
    return feed->threads.items[thread].track;
}

static void finish_async(struct feed *feed)
{
    const int64_t end = trace_process(feed->reader)->last_time;
    for (size_t index = 0; index < feed->threads.count; index++)
        if (feed->threads.items[index].fiber != NULL)
            fiber_leave(feed->threads.items[index].fiber, end);
    fibers_finish(feed->fibers, end);
    native_requests_finish(&feed->requests);
}

bool native_close(struct feed *feed, struct error *error)
{
    native_tunings_end(&feed->tunings);
    if (!feed->is_described)
        describe_process(feed);
    if (!feed->is_stopped)
        feed_problems(feed);
    if (feed->cpu_hz > 0)
        sink_cpu_source(feed->sink, feed->upid, feed->has_perf ? "perf" : "timer", feed->cpu_hz);
    native_crash_end(&feed->crash, &feed->code, feed->upid);
    const bool failed = trace_failed(feed->reader, error);
    if (failed)
        sink_limit_coverage(feed->sink, COVERAGE_LOSSY);
    native_code_end(&feed->code);
    finish_async(feed);
    ARRAY_FREE(&feed->arguments.keys);
    ARRAY_FREE(&feed->threads);
    ARRAY_FREE(&feed->names);
    map_free(&feed->listed_heaps);
    trace_close(feed->reader);
    free(feed);
    return !failed;
}

static bool read_trace(const char *path, const copy_paths *copies, struct sink *sink,
                       struct symbols *symbols, const struct read_progress *progress,
                       struct error *error)
{
    struct feed *feed = native_open(path, copies, sink, symbols, progress, error);
    if (feed == NULL)
        return false;
    native_feed_all(feed);
    return native_close(feed, error);
}

const struct input_format native_format = {
    .name = "passtrace",
    .recognizes = recognizes,
    .is_companion = trace_is_companion,
    .probe = probe_trace,
    .read_copies = read_trace,
};
