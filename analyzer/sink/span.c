/* The nesting and self cost of the spans on a track. */
#include "analyzer/sink/state.h"

#include "analyzer/base/saturate.h"

void sink_begin(struct sink_track *track, const struct sink_span *span)
{
    struct sink *sink = track->sink;
    struct sink_span copy;
    if (sink->build_costs != NULL)
        span = span_begin_in_build(track, span, &copy);
    const size_t depth = track->stack.count;
    ARRAY_RESERVE(&track->stack, depth + 1);
    track->stack.count++;
    struct open_span *open = &track->stack.items[depth];
    struct open_span *parent = depth > 0 ? open - 1 : NULL;
    const uint32_t root =
        track->kind == TRACK_SIDE || track->kind == TRACK_ASYNC ? ROLLUP_OVERLAPPING : 0;
    rollup_enter(sink->rollup, &track->open_names, depth > 0 ? parent->place.path : root, span,
                 &open->place);
    open->id = 0;
    open->child_alloc_count = 0;
    open->pass = parent != NULL ? parent->pass : NULL;
    open->work = NULL;
    open->args_start = track->args.count;
    open->child_gives_dur = false;
    open->child_gives_bytes = false;
    struct span_row *row = &open->row;
    row->ts = track->last_ts = span->ts;
    row->shape = span_shape(span->category, depth, span->kind, span->flags);
    row->dur = row->child_dur = 0;
    row->alloc_bytes = row->alloc_count = row->child_alloc_bytes = 0;
    if (sink->keeps_every_span)
        span_keep(track, open);
}

void span_retire(struct sink_track *track, struct open_span *open, const struct span_cost *cost)
{
    struct sink *sink = track->sink;
    if (sink->build_costs != NULL)
        span_end_in_build(track, &open->row);
    if (sink->spans != NULL || open->id != 0 || (open->row.shape & SPAN_UNFINISHED) != 0)
        span_write(track, open);
    rollup_leave(sink->rollup, &track->open_names, &open->place, cost,
                 sink->spans != NULL ? open->id : 0);
}

static void charge_parent(struct open_span *parent, const struct span_row *child, int64_t dur)
{
    saturating_add(&parent->row.child_dur, dur);
    if ((child->alloc_bytes | child->alloc_count) == 0)
        return;
    saturating_add(&parent->row.child_alloc_bytes, child->alloc_bytes);
    saturating_add(&parent->row.alloc_bytes, child->alloc_bytes);
    saturating_add(&parent->row.alloc_count, child->alloc_count);
    saturating_add(&parent->child_alloc_count, child->alloc_count);
}

void sink_end(struct sink_track *track, int64_t ts, unsigned flags)
{
    struct open_span *open = &track->stack.items[--track->stack.count];
    struct span_row *row = &open->row;
    row->shape |= flags;
    row->dur = saturating_distance(row->ts, ts);
    track->last_ts = ts;
    const int64_t dur = known_dur(track, row->ts, row->dur);
    const struct span_cost cost = {
        .dur = dur,
        .self_dur = saturating_distance(row->child_dur, dur),
        .alloc_bytes = row->alloc_bytes,
        .alloc_count = row->alloc_count,
        .self_alloc_bytes = row->alloc_bytes - row->child_alloc_bytes,
        .self_alloc_count = row->alloc_count - open->child_alloc_count,
    };
    if (track->stack.count > 0)
        charge_parent(ARRAY_LAST(&track->stack), row, dur);
    else
        saturating_add(&track->busy_dur,
                       shape_kind(row->shape) == SPAN_THREAD ? row->child_dur : dur);
    /* The views take self time to be what `child_dur` leaves. */
    if (dur != row->dur)
        row->child_dur = row->dur - cost.self_dur;
    span_retire(track, open, &cost);
}
