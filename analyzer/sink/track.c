/* Threads and the other tracks. */
#include "analyzer/sink/state.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/sink/build/costs.h"

struct track_plan {
    enum track_kind kind;
    uint32_t upid;
    uint32_t utid;
    uint32_t parent_id;
    const char *name;
};

static struct sink_track *track_begin(struct sink *sink, struct track_plan plan)
{
    struct sink_track *track = memory_zeroed(1, sizeof *track);
    track->sink = sink;
    track->id = track->open_names.track = ++sink->last_track_id;
    track->kind = plan.kind;
    track->utid = plan.utid;
    track->thread.upid = plan.upid;
    track->last_ts = SINK_UNKNOWN;
    LIST_INSERT_HEAD(&sink->input.tracks, track, link);
    STORE_INSERT(sink->store, "_track", cell_id(track->id), cell_id(sink->input.id),
                 cell_id(plan.utid), cell_id(plan.upid), cell_integer(plan.kind),
                 cell_text(plan.name), cell_id(plan.parent_id));
    return track;
}

struct sink_track *sink_thread_begin(struct sink *sink, const struct sink_thread *thread)
{
    struct sink_track *track = track_begin(
        sink,
        (struct track_plan){.kind = TRACK_THREAD, .upid = thread->upid, .utid = ++sink->last_utid});
    track->last_ts = thread->start_ts;
    track->thread = *thread;
    track->thread_name = thread->name != NULL ? memory_format("%s", thread->name) : NULL;
    return track;
}

struct sink_track *sink_untimed_thread_begin(struct sink *sink, const char *program)
{
    const struct sink_foreign_process process = {SINK_UNKNOWN, SINK_UNKNOWN, SINK_UNKNOWN,
                                                 SINK_UNKNOWN, program};
    const struct sink_thread thread = {.upid = sink_foreign_process(sink, &process),
                                       .tid = SINK_UNKNOWN,
                                       .start_ts = SINK_UNKNOWN,
                                       .is_main = true};
    struct sink_track *track = sink_thread_begin(sink, &thread);
    return sink->input.is_recorded_too ? sink_side_track_begin(track, "report") : track;
}

uint32_t sink_track_upid(const struct sink_track *track)
{
    return track->thread.upid;
}

struct sink_track *sink_side_track_begin(struct sink_track *thread, const char *name)
{
    return track_begin(thread->sink, (struct track_plan){.kind = TRACK_SIDE,
                                                         .upid = thread->thread.upid,
                                                         .utid = thread->utid,
                                                         .parent_id = thread->id,
                                                         .name = name});
}

struct sink_track *sink_async_track_begin(struct sink *sink, uint32_t upid, const char *name)
{
    return track_begin(sink, (struct track_plan){.kind = TRACK_ASYNC, .upid = upid, .name = name});
}

struct sink_track *sink_lane_begin(struct sink *sink, uint32_t upid, const char *name)
{
    return track_begin(sink, (struct track_plan){.kind = TRACK_LANE, .upid = upid, .name = name});
}

static void add_totals(struct allocation_totals *sum, const struct allocation_totals *part)
{
    saturating_add(&sum->bytes, part->bytes);
    saturating_add(&sum->outside_bytes, part->outside_bytes);
    saturating_add(&sum->count, part->count);
    saturating_add(&sum->outside_count, part->outside_count);
    saturating_add(&sum->frees, part->frees);
    sum->unmatched_frees += part->unmatched_frees;
    sum->repeated_addresses += part->repeated_addresses;
}

static void write_thread(const struct sink_track *track, int64_t ts, bool unfinished)
{
    const struct sink_thread *thread = &track->thread;
    STORE_INSERT(track->sink->store, "_thread", cell_id(track->utid), cell_id(thread->upid),
                 cell_signed(thread->tid), cell_text(track->thread_name),
                 cell_signed(thread->start_ts), cell_signed(ts), cell_integer(thread->is_main),
                 cell_integer(unfinished), cell_if(ts != SINK_UNKNOWN, track->busy_dur),
                 ALLOCATION_CELLS(&track->allocations));
    core_times_end_thread(track);
    add_totals(&track->sink->processes.items[thread->upid - 1], &track->allocations);
}

void sink_thread_end(struct sink_track *track, int64_t ts, bool unfinished)
{
    static const struct sink_total heading = {-1, -1, -1, -1, .sums_children = true};
    while (track->stack.count > 0) {
        if (ARRAY_LAST(&track->stack)->row.ts == SINK_UNKNOWN)
            sink_total_end(track, &heading);
        else
            sink_end(track, ts, SPAN_UNFINISHED);
    }
    if (unfinished)
        samples_keep_last(track);
    track_close_block(track);
    if (track->height > 0)
        STORE_INSERT(track->sink->store, "_extent", cell_id(track->id),
                     cell_integer(track->first_span_ts), cell_signed(track->last_ts),
                     cell_integer((int64_t)track->height), cell_integer(track->has_own_root));
    if (track->kind == TRACK_THREAD)
        write_thread(track, ts, unfinished);
    if (track->sink->build_costs != NULL)
        build_costs_end_track(track->sink->build_costs, track->id);
    LIST_REMOVE(track, link);
    ARRAY_FREE(&track->unknown);
    ARRAY_FREE(&track->args);
    ARRAY_FREE(&track->stack);
    free(track->thread_name);
    free(track);
}

void sink_track_end(struct sink_track *track, int64_t ts)
{
    sink_thread_end(track, ts, false);
}

void track_abandon(struct sink_track *track)
{
    sink_thread_end(track, track->last_ts, track->last_ts != SINK_UNKNOWN);
}
