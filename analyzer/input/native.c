/* passtrace's own traces and ring files. */
#include "analyzer/input/format.h"

#include "format/chunk.h"
#include "format/read/reader.h"

#include <assert.h>
#include <fnmatch.h>
#include <string.h>

enum {
    EVENTS_PER_REPORT = 1 << 16
};

struct feed {
    struct trace_reader *reader;
    struct sink *sink;
    uint32_t upid;
    uint32_t default_heap;
    ARRAY(struct sink_track *) tracks; /* by the reader's thread */
    ARRAY(uint32_t) names;             /* the sink's by the reader's; 0 until needed */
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
        .clock = "wall",
    };
    trace_close(reader);
    return true;
}

static const char *ending_word(enum ending ending)
{
    switch (ending) {
    case ENDING_STOPPED:
        return "stopped";
    case ENDING_EXITED:
        return "exited";
    case ENDING_EXECUTED:
        return "executed";
    case ENDING_DIED:
        return "died";
    case ENDING_RUNNING:
        return "running";
    case ENDING_UNKNOWN:
        break;
    }
    return "unknown";
}

static const char *alloc_mode_word(enum alloc_mode mode)
{
    switch (mode) {
    case ALLOC_EXPLICIT:
        return "explicit";
    case ALLOC_OFF:
        return "off";
    case ALLOC_COUNTS:
        return "counts";
    }
    return NULL;
}

static int64_t peak_resident(const struct trace_process *process)
{
    int64_t peak = -1;
    for (size_t index = 0; index < process->status_count; index++) {
        const struct trace_status *status = &process->statuses[index];
        if (status->peak_resident > peak)
            peak = status->peak_resident;
        if (status->resident > peak)
            peak = status->resident;
    }
    return peak;
}

static uint32_t feed_process(struct sink *sink, const struct trace_process *process)
{
    const struct sink_process row = {
        .pid = process->pid,
        .parent_pid = process->parent_pid,
        .start_ts = process->start_time,
        .end_ts = process->last_time,
        .start_wall_time = process->start_wall_time,
        .exit_status = process->ending == ENDING_EXITED ? process->exit_code : -1,
        .signal = process->ending == ENDING_DIED ? process->exit_code : -1,
        .peak_resident = peak_resident(process),
        .name = process->program,
        .host = process->host,
        .boot_id = process->boot_id,
        .ending = ending_word(process->ending),
        .alloc_mode = alloc_mode_word(process->alloc_mode),
        .arguments = process->arguments,
        .argument_count = process->argument_count,
    };
    const uint32_t upid = sink_process(sink, &row);
    for (size_t index = 0; index < process->label_count; index++)
        sink_label(sink, upid, process->labels[index].key, process->labels[index].value);
    for (size_t index = 0; index < process->status_count; index++) {
        const struct trace_status *status = &process->statuses[index];
        const struct sink_heartbeat heartbeat = {
            .ts = status->time,
            .wall_time = status->wall_time,
            .resident = status->resident,
            .peak_resident = status->peak_resident,
            .cgroup_usage = status->cgroup_usage,
            .cgroup_limit = status->cgroup_limit,
        };
        sink_heartbeat(sink, upid, &heartbeat);
    }
    return upid;
}

static void feed_alloc_mode(struct sink *sink, const struct trace_process *process)
{
    if ((process->flags & PROCESS_FORKED) != 0)
        sink_limit_coverage(sink, COVERAGE_SINCE_FORK);
    if (process->alloc_mode != ALLOC_COUNTS)
        return;
    if ((process->flags & PROCESS_OWN_ALLOCATOR) == 0)
        sink_expect_allocations(sink);
    else
        sink_diagnostic(sink, "own_allocator", 1,
                        "the program has its own malloc, whose calls cannot be seen; "
                        "link the allocator as a shared library");
}

static uint32_t name_of(struct feed *feed, const struct trace_event *event)
{
    ARRAY_RESERVE(&feed->names, (size_t)event->name + 1);
    uint32_t *name = &feed->names.items[event->name];
    if (*name == 0) {
        const char *text = trace_name(feed->reader, event->name);
        *name = sink_name(feed->sink, text, strlen(text));
    }
    return *name;
}

static unsigned span_flags(const struct trace_event *event)
{
    return ((event->flags & TRACE_UNFINISHED) != 0 ? SPAN_UNFINISHED : 0U) |
           ((event->flags & TRACE_IN_GAP) != 0 ? SPAN_INEXACT : 0U);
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
    ARRAY_PUSH(&feed->tracks, sink_thread_begin(feed->sink, &thread));
}

static void feed_begin(struct feed *feed, struct sink_track *track, const struct trace_event *event)
{
    struct sink_span span = {
        .ts = event->time,
        .name = name_of(feed, event),
        .kind = (event->flags & TRACE_THREAD_SPAN) != 0 ? SPAN_THREAD : SPAN_PLAIN,
        .flags = span_flags(event),
    };
    if (event->record.kind == RECORD_DETAIL) {
        span.detail = event->record.text_size > 0 ? event->record.text : "";
        span.detail_size = event->record.text_size;
    }
    sink_begin(track, &span);
}

static void feed_record(struct feed *feed, struct sink_track *track,
                        const struct trace_event *event)
{
    const struct record *record = &event->record;
    if (record->kind == RECORD_MARK) {
        sink_mark(track, event->time, name_of(feed, event));
    } else if (record->kind == RECORD_GAP) {
        sink_gap(track, event->time, record_value(record, GAP_DURATION, -1),
                 record_value(record, GAP_EVENTS, -1));
    }
}

static void feed_block(struct feed *feed, struct sink_track *track, const struct trace_event *event)
{
    const struct sink_block block = {
        .ts = event->time,
        .heap = event->name != 0 ? name_of(feed, event) : feed->default_heap,
        .address = event->address,
        .size = event->size,
    };
    if (event->type == TRACE_ALLOC)
        sink_alloc(track, &block);
    else
        sink_free(track, &block);
}

static void feed_event(struct feed *feed, const struct trace_event *event)
{
    if (event->type == TRACE_THREAD_START) {
        feed_thread_start(feed, event);
        return;
    }
    assert(event->thread < feed->tracks.count);
    struct sink_track *track = feed->tracks.items[event->thread];
    switch (event->type) {
    case TRACE_THREAD_END:
        sink_thread_end(track, event->time, (event->flags & TRACE_UNFINISHED) != 0);
        break;
    case TRACE_BEGIN:
        feed_begin(feed, track, event);
        break;
    case TRACE_END:
        sink_end(track, event->time, span_flags(event));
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

/* False if told to stop. */
static bool feed_events(struct feed *feed, const struct read_progress *progress)
{
    for (uint64_t count = 1;; count++) {
        const struct trace_event *event = trace_next(feed->reader);
        if (event == NULL)
            return true;
        feed_event(feed, event);
        if (count % EVENTS_PER_REPORT == 0 &&
            !progress->report(progress->context, trace_totals(feed->reader)->bytes_read))
            return false;
    }
}

static void feed_problems(const struct feed *feed)
{
    const struct trace_problem *problems = NULL;
    const size_t count = trace_problems(feed->reader, &problems);
    for (size_t index = 0; index < count; index++) {
        const struct trace_problem *problem = &problems[index];
        sink_diagnostic(feed->sink, problem->kind, problem->count, problem->message);
        sink_limit_coverage(feed->sink, strcmp(problem->kind, "rotated") == 0 ? COVERAGE_WINDOW
                                                                              : COVERAGE_LOSSY);
    }
}

static bool read_trace(const char *path, struct sink *sink, const struct read_progress *progress,
                       struct error *error)
{
    struct feed feed = {.reader = trace_open(path, error), .sink = sink};
    if (feed.reader == NULL)
        return false;
    feed.default_heap = sink_name(sink, "malloc", strlen("malloc"));
    feed.upid = feed_process(sink, trace_process(feed.reader));
    feed_alloc_mode(sink, trace_process(feed.reader));
    if (feed_events(&feed, progress))
        feed_problems(&feed);
    const bool failed = trace_failed(feed.reader, error);
    if (failed)
        sink_limit_coverage(sink, COVERAGE_LOSSY);
    ARRAY_FREE(&feed.tracks);
    ARRAY_FREE(&feed.names);
    trace_close(feed.reader);
    return !failed;
}

const struct input_format native_format = {
    .name = "passtrace",
    .recognizes = recognizes,
    .is_companion = trace_is_companion,
    .probe = probe_trace,
    .read = read_trace,
};
