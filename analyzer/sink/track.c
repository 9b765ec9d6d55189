/* Threads, and the nesting and self cost of the spans on their tracks. */
#include "analyzer/sink/state.h"

#include "analyzer/support/memory.h"
#include "analyzer/support/saturate.h"

/* The most ids, of any track, that one row of `span_block` covers. */
enum {
    BLOCK_IDS = 16384
};

struct sink_track *sink_thread_begin(struct sink *sink, const struct sink_thread *thread)
{
    struct sink_track *track = memory_zeroed(1, sizeof *track);
    track->sink = sink;
    track->id = ++sink->last_track_id;
    track->utid = ++sink->last_utid;
    track->last_ts = thread->start_ts;
    track->thread = *thread;
    track->thread_name = thread->name != NULL ? memory_format("%s", thread->name) : NULL;
    LIST_INSERT_HEAD(&sink->input.tracks, track, link);
    STORE_INSERT(sink->store, "_track", cell_id(track->id), cell_id(sink->input.id),
                 cell_id(track->utid));
    return track;
}

static void close_block(struct sink_track *track)
{
    const struct block *block = &track->block;
    if (block->first_id != 0)
        STORE_INSERT(track->sink->store, "_block", cell_id(track->id),
                     cell_integer(block->first_ts), cell_id(block->first_id),
                     cell_integer(block->last_ts), cell_id(block->last_id));
}

static void extend_block(struct sink_track *track, int64_t id, int64_t ts)
{
    struct block *block = &track->block;
    if (block->first_id == 0 || id - block->first_id >= BLOCK_IDS) {
        close_block(track);
        block->first_id = id;
        block->first_ts = ts;
    }
    block->last_id = id;
    block->last_ts = ts;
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

void sink_thread_end(struct sink_track *track, int64_t ts, bool unfinished)
{
    while (track->stack.count > 0)
        sink_end(track, ts, SPAN_UNFINISHED);
    close_block(track);
    const struct sink_thread *thread = &track->thread;
    STORE_INSERT(track->sink->store, "_thread", cell_id(track->utid), cell_id(thread->upid),
                 cell_known(thread->tid), cell_text(track->thread_name),
                 cell_integer(thread->start_ts), cell_integer(ts), cell_integer(thread->is_main),
                 cell_integer(unfinished), ALLOCATION_CELLS(&track->allocations));
    add_totals(&track->sink->processes.items[thread->upid - 1], &track->allocations);
    LIST_REMOVE(track, link);
    ARRAY_FREE(&track->stack);
    free(track->thread_name);
    free(track);
}

void track_abandon(struct sink_track *track)
{
    sink_thread_end(track, track->last_ts, true);
}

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
    rollup_enter(sink->rollup, track->id, depth > 0 ? parent->place.path : 0, span, &open->place);
    open->id = ++sink->last_span_id;
    open->child_alloc_count = 0;
    open->pass_id = parent != NULL ? parent->pass_id : 0;
    open->work = NULL;
    open->row = (struct span_row){
        .parent_id = parent != NULL ? parent->id : 0,
        .previous = link_sibling(track, parent, open->id),
        .ts = span->ts,
        .track = track->id,
        .path = open->place.path,
        .name = span->name,
        .shape = span_shape(depth, span->kind, span->flags),
    };
    track->last_ts = span->ts;
    if (sink->spans != NULL) {
        span_table_begin(sink->spans, &open->row);
        extend_block(track, open->id, span->ts);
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
    struct sink *sink = track->sink;
    struct open_span *open = &track->stack.items[--track->stack.count];
    struct span_row *row = &open->row;
    row->shape |= flags;
    row->dur = saturating_distance(row->ts, ts);
    track->last_ts = ts;
    if (sink->spans != NULL || (flags & SPAN_UNFINISHED) != 0 || open->work != NULL)
        write_span(sink, open);
    if (open->work != NULL)
        work_end(track, open);
    const struct span_cost cost = {
        .dur = row->dur,
        .self_dur = saturating_distance(row->child_dur, row->dur),
        .alloc_bytes = row->alloc_bytes,
        .alloc_count = row->alloc_count,
        .self_alloc_bytes = row->alloc_bytes - row->child_alloc_bytes,
        .self_alloc_count = row->alloc_count - open->child_alloc_count,
    };
    rollup_leave(sink->rollup, track->id, &open->place, &cost);
    if (track->stack.count > 0)
        charge_parent(ARRAY_LAST(&track->stack), row);
}

void sink_mark(struct sink_track *track, int64_t ts, uint32_t name)
{
    const struct open_span *open = innermost(track);
    track->last_ts = ts;
    if (track->sink->spans != NULL)
        STORE_INSERT(track->sink->store, "_mark", cell_id(0), cell_id(open != NULL ? open->id : 0),
                     cell_id(track->id), cell_id(name), cell_integer(ts));
}

void sink_gap(struct sink_track *track, int64_t ts, int64_t dur, int64_t lost_events)
{
    sink_limit_coverage(track->sink, COVERAGE_LOSSY);
    STORE_INSERT(track->sink->store, "_gap", cell_id(track->id), cell_integer(ts), cell_known(dur),
                 cell_known(lost_events));
}

void sink_count(struct sink_track *track, uint32_t name, enum sink_counter_kind kind, int64_t value)
{
    static const struct rollup_place outside;
    const struct open_span *open = innermost(track);
    counters_add(&track->sink->counters, open != NULL ? &open->place : &outside, name, kind, value);
}

void sink_level(struct sink_track *track, int64_t ts, uint32_t name, int64_t value)
{
    struct sink *sink = track->sink;
    if (sink->spans == NULL)
        return;
    const uint64_t key = map_pair(track->thread.upid, name);
    if (map_add(&sink->input.level_tracks, key, sink->last_track_id + 1))
        STORE_INSERT(sink->store, "_level_track", cell_id(++sink->last_track_id),
                     cell_id(track->thread.upid), cell_id(name));
    STORE_INSERT(sink->store, "_level", cell_id(0),
                 cell_id((int64_t)map_get(&sink->input.level_tracks, key)), cell_integer(ts),
                 cell_integer(value));
}
