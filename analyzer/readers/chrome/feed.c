/* Hands a sorted trace to the sink. */
#include "analyzer/readers/chrome/trace.h"

#include "analyzer/base/memory.h"
#include "analyzer/readers/chrome/arguments.h"
#include "analyzer/readers/chrome/flows.h"
#include "analyzer/readers/chrome/order.h"
#include "analyzer/readers/chrome/samples.h"
#include "analyzer/readers/chrome/summary.h"
#include "analyzer/readers/join/join.h"
#include "analyzer/symbols/demangle/detail.h"

enum {
    FEW_OPERATIONS = 64
};

/* Async spans that were open together under one id. */
struct operation {
    uint64_t nest;
    int64_t end;
    int64_t last; /* of its process */
    lane_list lanes;
};

struct feeder {
    struct sink *sink;
    struct facts *facts;
    struct threads threads;
    struct arguments arguments;
    ARRAY(struct operation) operations;
    struct map operation_numbers; /* by nest */
    size_t operations_kept;
    struct flows flows;
    byte_array name;
    struct demangle_cache *demangled;
};

static uint32_t name_of(struct feeder *feeder, struct slice text)
{
    return sink_name(feeder->sink, text.bytes, text.size);
}

static struct event_pair pair_of(const struct event *event)
{
    struct event_pair pair = {0};
    if ((event->flags & EVENT_PAIRED) != 0)
        memcpy(&pair, event_text(event, TEXT_PAIR).bytes, sizeof pair);
    return pair;
}

static inline struct extent extent_of(const struct feeder *feeder, const struct event *event)
{
    const bool is_unfinished = (event->flags & EVENT_UNFINISHED) != 0;
    return (struct extent){aligned_time(&feeder->threads, event->ts),
                           is_unfinished ? INT64_MAX
                                         : aligned_time(&feeder->threads, event->ts + event->dur),
                           event->offset, pair_of(event).end_offset};
}

/* Totals go by name, so a copy that kept its original's would double them. */
static inline uint32_t span_name_of(struct feeder *feeder, const struct event *event)
{
    const struct slice name = event_text(event, TEXT_NAME);
    if (!is_gpu_annotation(event))
        return name_of(feeder, name);
    char *own = memory_format("%.*s (GPU)", (int)name.size, name.bytes);
    const uint32_t id = name_of(feeder, (struct slice){own, strlen(own)});
    free(own);
    return id;
}

static inline struct sink_span span_of(struct feeder *feeder, const struct event *event, int64_t ts)
{
    const struct slice category = event_text(event, TEXT_CATEGORY);
    return (struct sink_span){.ts = ts,
                              .name = span_name_of(feeder, event),
                              .category = category.size > 0 ? name_of(feeder, category) : 0};
}

/* Closes those that are over, whenever their number has doubled. */
static void retire_operations(struct feeder *feeder, int64_t now, bool all)
{
    if (!all && feeder->operations.count < 2 * feeder->operations_kept + FEW_OPERATIONS)
        return;
    map_free(&feeder->operation_numbers);
    feeder->operation_numbers = (struct map){0};
    size_t kept = 0;
    for (size_t index = 0; index < feeder->operations.count; index++) {
        struct operation *operation = &feeder->operations.items[index];
        if (all || operation->end < now) {
            lanes_close(&operation->lanes, operation->last, false);
        } else {
            feeder->operations.items[kept++] = *operation;
            map_add(&feeder->operation_numbers, operation->nest, kept);
        }
    }
    feeder->operations.count = feeder->operations_kept = kept;
}

static struct lane *async_lane(struct feeder *feeder, const struct event *event,
                               const struct extent *extent)
{
    retire_operations(feeder, extent->ts, false);
    const struct process *process = threads_process(&feeder->threads, event);
    const uint64_t nest = pair_of(event).nest;
    if (map_add(&feeder->operation_numbers, nest, feeder->operations.count + 1))
        ARRAY_PUSH(&feeder->operations, (struct operation){nest, extent->end, process->last, {0}});
    struct operation *operation =
        &feeder->operations.items[map_get(&feeder->operation_numbers, nest) - 1];
    operation->end = extent->end > operation->end ? extent->end : operation->end;
    operation->last = process->last > operation->last ? process->last : operation->last;
    struct lane *lane = lanes_find(&operation->lanes, extent);
    if (lane != NULL)
        return lane;
    const struct slice text = event_text(event, TEXT_NAME);
    char *name = memory_copy_text(text.bytes, text.size);
    lane = lanes_add(&operation->lanes, sink_async_track_begin(feeder->sink, process->upid, name));
    free(name);
    return lane;
}

static struct lane *thread_lane(struct feeder *feeder, struct thread *thread,
                                const struct event *event, const struct extent *extent)
{
    const bool is_include = (event->flags & EVENT_INCLUDE) != 0;
    const bool is_summary = thread->is_summary || is_summary_span(event);
    lane_list *lanes = is_include   ? &thread->includes
                       : is_summary ? &thread->summaries
                                    : &thread->lanes;
    struct lane *lane = lanes_find(lanes, extent);
    if (lane == NULL)
        lane = lanes_add(lanes, sink_side_track_begin(thread->lanes.items[0].track,
                                                      is_include   ? "includes"
                                                      : is_summary ? "summary"
                                                                   : "overlapping"));
    if (lane != lanes->items && !is_summary)
        facts_note(feeder->facts, FLAW_OVERLAP, event->offset);
    return lane;
}

/* Whatever its detail looks like, this event of clang's or lld's names a file there. */
static bool is_about_file(const struct event *event)
{
    static const char *const names[] = {"Source", "OptModule", "Optimizer", "Parse input files",
                                        "Load input files"};
    const struct slice name = event_text(event, TEXT_NAME);
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (name.size == strlen(names[index]) && memcmp(name.bytes, names[index], name.size) == 0)
            return true;
    return false;
}

/* With names for the symbols in it. It lasts until the next call. */
static struct slice detail_of(struct feeder *feeder, const struct event *event)
{
    const struct slice detail = event_text(event, TEXT_DETAIL);
    if (!detail_may_have_symbol(detail.bytes, detail.size) || is_about_file(event))
        return detail;
    const char *name = demangle_detail_cached(feeder->demangled, detail.bytes, detail.size);
    return name != NULL ? (struct slice){name, strlen(name)} : detail;
}

/* cmake calls its only thread 0. */
static struct join_thread *joined_thread(struct feeder *feeder, const struct event *event)
{
    struct join *join = feeder->threads.join;
    int64_t tid = 0;
    if (!id_of(event_text(event, TEXT_TID), &tid))
        tid = SINK_UNKNOWN;
    join_advance(join, aligned_time(&feeder->threads, event->ts));
    return join_thread(join, tid != 0 ? tid : join_pid(join));
}

static inline struct sink_track *begin_on(struct lane *lane, const struct sink_span *span,
                                          const struct extent *extent)
{
    sink_begin(lane->track, span);
    ARRAY_PUSH(&lane->open, *extent);
    return lane->track;
}

static void take_span(struct feeder *feeder, const struct event *event)
{
    const struct extent extent = extent_of(feeder, event);
    struct sink_span span = span_of(feeder, event, extent.ts);
    struct lane *lane = NULL; /* a recording has none */
    if ((event->flags & EVENT_ASYNC) != 0)
        lane = async_lane(feeder, event, &extent);
    else if (!threads_is_joined(&feeder->threads, event))
        lane = thread_lane(feeder, threads_thread(&feeder->threads, event), event, &extent);
    struct slice detail = SLICE("");
    if ((event->flags & EVENT_HAS_DETAIL) != 0 &&
        (lane == NULL || sink_wants_detail(lane->track, span.name))) {
        detail = detail_of(feeder, event);
        span.detail = detail.bytes;
        span.detail_size = detail.size;
    }
    struct sink_track *track = NULL;
    if (lane != NULL) {
        track = begin_on(lane, &span, &extent);
    } else {
        const struct guest guest = {span, extent.end, (event->flags & EVENT_INCLUDE) != 0};
        track = join_span(feeder->threads.join, joined_thread(feeder, event), &guest);
    }
    /* The views give a span's detail as its argument if it has no other. */
    if (event_text(event, TEXT_ARGUMENTS).size > 0) {
        arguments_read(&feeder->arguments, feeder->sink, event, detail);
        sink_args(track, feeder->arguments.list.items, feeder->arguments.list.count);
    }

    if ((event->flags & (EVENT_FLOW_IN | EVENT_FLOW_OUT)) != 0)
        flows_add_bound(&feeder->flows, event, sink_innermost_id(track));
    if (feeder->flows.by_id.count > 0 && (event->flags & EVENT_ASYNC) == 0)
        flows_offer(&feeder->flows, event, track);
}

static void take_instant(struct feeder *feeder, const struct event *event, struct sink_track *track)
{
    const struct sink_span instant =
        span_of(feeder, event, aligned_time(&feeder->threads, event->ts));
    arguments_read(&feeder->arguments, feeder->sink, event, detail_of(feeder, event));
    const int64_t id =
        sink_instant(track, &instant, feeder->arguments.list.items, feeder->arguments.list.count);
    if ((event->flags & (EVENT_FLOW_IN | EVENT_FLOW_OUT)) != 0)
        flows_add_bound(&feeder->flows, event, id);
}

/* The input's end closes the track. */
static void take_wide_instant(struct feeder *feeder, const struct event *event)
{
    struct process *process = threads_process(&feeder->threads, event);
    if (process->instants == NULL)
        process->instants = sink_async_track_begin(feeder->sink, process->upid, "instants");
    take_instant(feeder, event, process->instants);
}

static struct sink_track *joined_track(struct feeder *feeder, const struct event *event)
{
    return join_track(feeder->threads.join, joined_thread(feeder, event),
                      aligned_time(&feeder->threads, event->ts));
}

static void take_flow(struct feeder *feeder, const struct event *event)
{
    if (threads_is_joined(&feeder->threads, event)) {
        const int64_t slice = sink_innermost_id(joined_track(feeder, event));
        flows_add(&feeder->flows, event, slice != 0 ? slice : FLOW_NO_SLICE, false);
        return;
    }
    const int64_t ts = aligned_time(&feeder->threads, event->ts);
    struct thread *thread = threads_thread(&feeder->threads, event);
    struct sink_track *track = lanes_reaching(&thread->lanes, ts);
    if (track == NULL)
        track = lanes_reaching(&thread->summaries, ts);
    flows_add(&feeder->flows, event, track != NULL ? sink_innermost_id(track) : FLOW_NO_SLICE,
              true);
}

static void take_thread_instant(struct feeder *feeder, const struct event *event)
{
    if (threads_is_joined(&feeder->threads, event)) {
        take_instant(feeder, event, joined_track(feeder, event));
        return;
    }
    const struct extent extent = extent_of(feeder, event);
    struct lane *lane = &threads_thread(&feeder->threads, event)->lanes.items[0];
    lane_advance(lane, &extent);
    take_instant(feeder, event, lane->track);
}

/* Two profilers that watch one thread at once would count its time twice. */
static void take_sample(struct feeder *feeder, struct nodes *nodes, const struct event *event)
{
    if (threads_is_joined(&feeder->threads, event)) {
        facts_note(feeder->facts, FLAW_JOINED_SAMPLE, event->offset);
        return;
    }
    struct event_sample sample;
    memcpy(&sample, event_text(event, TEXT_ID).bytes, sizeof sample);
    const struct extent extent = extent_of(feeder, event);
    struct thread *thread = threads_thread(&feeder->threads, event);
    if (thread->profile != 0 && thread->profile != sample.profile &&
        extent.ts < thread->sampled_until) {
        facts_note(feeder->facts, FLAW_SECOND_PROFILE, event->offset);
        return;
    }
    thread->profile = sample.profile;
    if (__builtin_add_overflow(extent.ts, sample.dur, &thread->sampled_until))
        thread->sampled_until = extent.ts;
    struct sink_weight weight = {.dur = sample.dur, .samples = sample.count};
    if (!nodes_locate(nodes, feeder->sink, sample.node_id, &weight))
        facts_note(feeder->facts, FLAW_UNKNOWN_STACK, event->offset);
    struct lane *lane = &thread->lanes.items[0];
    lane_advance(lane, &extent);
    sink_sample(lane->track, extent.ts, &weight, 0);
}

static void append_slice(byte_array *text, struct slice part)
{
    bytes_append(text, part.bytes, part.size);
}

/* Each argument is a counter, named as in Perfetto. */
static void take_counter(struct feeder *feeder, const struct event *event)
{
    const uint32_t upid = threads_process(&feeder->threads, event)->upid;
    struct argument argument;
    for (struct slice rest = event_text(event, TEXT_ARGUMENTS); argument_next(&rest, &argument);) {
        double value = 0;
        if (!real_of(argument.value, &value)) {
            facts_note(feeder->facts, FLAW_COUNTER_VALUE, event->offset);
            continue;
        }
        feeder->name.count = 0;
        append_slice(&feeder->name, event_text(event, TEXT_NAME));
        append_slice(&feeder->name,
                     event_text(event, TEXT_ID).size > 0 ? SLICE(" id: ") : SLICE(""));
        append_slice(&feeder->name, event_text(event, TEXT_ID));
        append_slice(&feeder->name, SLICE(" "));
        append_slice(&feeder->name, argument.key);
        sink_real_level(feeder->sink, upid, aligned_time(&feeder->threads, event->ts),
                        name_of(feeder, bytes_slice(&feeder->name)), value);
    }
}

static void take_total(struct feeder *feeder, const struct event *event)
{
    int64_t calls = 0;
    if (!integer_of(event_text(event, TEXT_ID), &calls))
        calls = -1;
    sink_stated_total(feeder->sink, threads_process(&feeder->threads, event)->upid,
                      name_of(feeder, event_text(event, TEXT_NAME)), calls, event->dur);
}

void trace_feed(struct trace *trace, struct join *join, struct sink *sink,
                struct demangle_cache *demangled, const struct read_progress *progress)
{
    struct feeder feeder = {
        sink, &trace->facts, .threads = {sink, &trace->facts, join, .latest = 0},
        .flows = {.threads = &feeder.threads, .facts = &trace->facts}, .demangled = demangled};
    struct order order = {.trace = trace};
    for (size_t index = 0; join == NULL && index < trace->facts.lifetimes.count; index++) {
        const struct lifetime *life = &trace->facts.lifetimes.items[index];
        sink_input_period(sink, (struct sink_period){aligned_time(&feeder.threads, life->first),
                                                     aligned_time(&feeder.threads, life->last)});
    }
    uint64_t count = 0;
    for (const struct event *event; (event = order_next(&order)) != NULL;) {
        if (feeder.flows.points.count > 0 && event->ts != feeder.flows.ts)
            flows_settle(&feeder.flows);
        if (event->kind == EVENT_SPAN)
            take_span(&feeder, event);
        else if (event->kind == EVENT_COUNTER)
            take_counter(&feeder, event);
        else if (event->kind == EVENT_WIDE_INSTANT)
            take_wide_instant(&feeder, event);
        else if (event->kind == EVENT_SAMPLE)
            take_sample(&feeder, &trace->profile.nodes, event);
        else if (event->kind == EVENT_TOTAL)
            take_total(&feeder, event);
        else if (event->kind == EVENT_INSTANT)
            take_thread_instant(&feeder, event);
        else if (event->kind == EVENT_FLOW)
            take_flow(&feeder, event);
        else
            threads_name(&feeder.threads, event);
        if (++count % TRACE_EVENTS_PER_REPORT == 0 && !progress->report(progress->context, count))
            break;
    }
    flows_close(&feeder.flows);
    retire_operations(&feeder, 0, true);
    threads_close(&feeder.threads);
    order_free(&order);
    arguments_free(&feeder.arguments);
    ARRAY_FREE(&feeder.operations);
    ARRAY_FREE(&feeder.name);
}
