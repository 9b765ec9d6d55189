/* Rows of profiles that give only totals. */
#include "analyzer/sink/state.h"

#include "analyzer/base/saturate.h"

/* One measure of a row: time or bytes. */
struct share {
    bool is_known;
    int64_t total; /* its children's, if it is not known */
    int64_t self;
};

static struct share share_of(int64_t total, int64_t self, int64_t children, bool sums_children)
{
    if (total >= 0) {
        const int64_t own = self >= 0 ? self : saturating_distance(children, total);
        return (struct share){.is_known = true, .total = total, .self = own < total ? own : total};
    }
    struct share share = {.is_known = sums_children, .total = children};
    if (sums_children && self > 0) {
        share.self = self;
        saturating_add(&share.total, self);
    }
    return share;
}

static void charge_parent(struct open_span *parent, struct share time, struct share bytes)
{
    saturating_add(&parent->row.child_dur, time.total);
    saturating_add(&parent->row.child_alloc_bytes, bytes.total);
    parent->child_gives_dur |= time.is_known;
    parent->child_gives_bytes |= bytes.is_known;
}

void sink_total_end(struct sink_track *track, const struct sink_total *total)
{
    struct open_span *open = &track->stack.items[--track->stack.count];
    struct span_row *row = &open->row;
    struct share time = share_of(total->dur, total->self_dur, row->child_dur,
                                 total->sums_children && open->child_gives_dur);
    struct share bytes =
        share_of(total->alloc_bytes, total->self_alloc_bytes, row->child_alloc_bytes,
                 total->sums_children && open->child_gives_bytes);
    if (track->kind == TRACK_SIDE)
        time.self = bytes.self = 0;
    if (track->stack.count > 0)
        charge_parent(ARRAY_LAST(&track->stack), time, bytes);
    if (bytes.is_known && !track->gives_bytes) {
        track->gives_bytes = true;
        STORE_RUN(track->sink->store, "UPDATE _track SET has_allocations = 1 WHERE id = ?",
                  cell_id(track->id));
    }
    row->dur = time.is_known ? time.total : SINK_UNKNOWN;
    row->child_dur = time.total - time.self;
    row->alloc_bytes = bytes.is_known ? bytes.total : SINK_UNKNOWN;
    row->child_alloc_bytes = bytes.total - bytes.self;
    row->alloc_count = SINK_UNKNOWN;
    const struct span_cost cost = {
        .gives_bytes = bytes.is_known,
        .dur = row->dur,
        .self_dur = time.self,
        .alloc_bytes = bytes.is_known ? bytes.total : 0,
        .self_alloc_bytes = bytes.self,
    };
    span_retire(track, open, &cost);
}

void sink_stated_total(struct sink *sink, uint32_t upid, uint32_t name, int64_t calls, int64_t dur)
{
    STORE_INSERT(sink->store, "_stated_total", cell_id(sink->input.id), cell_id(upid),
                 cell_id(name), cell_known(calls), cell_known(dur));
}
