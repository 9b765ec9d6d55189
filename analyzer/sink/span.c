/* The nesting and self cost of the spans on a track. */
#include "analyzer/sink/state.h"

#include "analyzer/support/saturate.h"

/* Makes `id` the latest child of `parent`, or the latest root. Returns the distance back to the
 * one before, or 0. */
static int64_t link_sibling(struct sink_track *track, struct open_span *parent, int64_t id)
{
    if (parent == NULL) {
        const int64_t previous = track->last_root_id;
        track->last_root_id = id;
        return previous != 0 ? id - previous : 0;
    }
    const int64_t previous = parent->row.last_child;
    parent->row.last_child = id - parent->id;
    return previous != 0 ? parent->row.last_child - previous : 0;
}

void sink_begin(struct sink_track *track, const struct sink_span *span)
{
    struct sink *sink = track->sink;
    const size_t depth = track->stack.count;
    ARRAY_RESERVE(&track->stack, depth + 1);
    track->stack.count++;
    struct open_span *open = &track->stack.items[depth];
    struct open_span *parent = depth > 0 ? open - 1 : NULL;
    const uint32_t root =
        track->kind == TRACK_SIDE || track->kind == TRACK_ASYNC ? ROLLUP_OVERLAPPING : 0;
    rollup_enter(sink->rollup, track->id, depth > 0 ? parent->place.path : root, span,
                 &open->place);
    open->id = ++sink->last_span_id;
    open->child_alloc_count = 0;
    open->pass_id = parent != NULL ? parent->pass_id : 0;
    open->work = NULL;
    open->args_start = track->args.count;
    open->child_gives_dur = false;
    open->child_gives_bytes = false;
    open->row = (struct span_row){
        .parent_id = parent != NULL ? parent->id : 0,
        .previous = link_sibling(track, parent, open->id),
        .ts = span->ts,
        .track = track->id,
        .path = open->place.path,
        .name = span->name,
        .shape = span_shape(span->category, depth, span->kind, span->flags),
    };
    track->last_ts = span->ts;
    if (sink->spans != NULL) {
        span_table_begin(sink->spans, &open->row);
        if (span->ts != SINK_UNKNOWN)
            track_extend_block(track, open->id, span->ts);
    }
}

static void write_span(struct sink *sink, struct open_span *open)
{
    struct span_row *row = &open->row;
    row->detail = rollup_keep_detail(sink->rollup, &open->place);
    if (sink->spans != NULL)
        span_table_end(sink->spans, open->id, row);
    if ((row->shape & SPAN_UNFINISHED) != 0)
        STORE_INSERT(sink->store, "_unfinished", cell_id(open->id), cell_id(row->parent_id),
                     cell_id(row->track), cell_id(row->path), cell_id(row->name),
                     cell_integer(row->ts), cell_integer(row->shape), cell_id(row->detail),
                     cell_integer(row->dur));
}

void span_retire(struct sink_track *track, struct open_span *open, const struct span_cost *cost)
{
    struct sink *sink = track->sink;
    if (track->args.count > open->args_start)
        open->row.alloc_count =
            args_store(&sink->arg_sets, sink->store, &track->args, open->args_start);
    if (sink->spans != NULL || (open->row.shape & SPAN_UNFINISHED) != 0 || open->work != NULL)
        write_span(sink, open);
    if (open->work != NULL)
        work_end(track, open);
    rollup_leave(sink->rollup, track->id, &open->place, cost, sink->spans != NULL ? open->id : 0);
}

static void charge_parent(struct open_span *parent, const struct span_row *child)
{
    saturating_add(&parent->row.child_dur, child->dur);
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
    const struct span_cost cost = {
        .dur = row->dur,
        .self_dur = saturating_distance(row->child_dur, row->dur),
        .alloc_bytes = row->alloc_bytes,
        .alloc_count = row->alloc_count,
        .self_alloc_bytes = row->alloc_bytes - row->child_alloc_bytes,
        .self_alloc_count = row->alloc_count - open->child_alloc_count,
    };
    if (track->stack.count > 0)
        charge_parent(ARRAY_LAST(&track->stack), row);
    span_retire(track, open, &cost);
}

void sink_args(struct sink_track *track, const struct sink_arg *args, size_t count)
{
    if (track->sink->spans != NULL && track->stack.count > 0)
        args_pack(&track->args, args, count);
}

int64_t sink_innermost_id(const struct sink_track *track)
{
    const struct open_span *open = innermost(track);
    return open != NULL ? open->id : 0;
}
