/* Which spans get an id and a row, and the links between the rows.
 *
 * Unless every span is kept, one gets its id only when it turns out to need one, and those around
 * it get theirs first. So on a track, ids are in the order of begins either way. */
#include "analyzer/sink/state.h"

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

static void give_id(struct sink_track *track, struct open_span *open)
{
    struct sink *sink = track->sink;
    struct open_span *parent = open > track->stack.items ? open - 1 : NULL;
    struct span_row *row = &open->row;
    open->id = ++sink->last_span_id;
    row->parent_id = parent != NULL ? parent->id : 0;
    row->previous = link_sibling(track, parent, open->id);
    row->track = track->id;
    row->path = open->place.path;
    row->name = open->place.name;
    row->detail = row->last_child = row->arg_set = 0;
    if (sink->spans == NULL)
        return;
    span_table_begin(sink->spans, row);
    track->has_own_root |= parent == NULL && shape_kind(row->shape) != SPAN_THREAD;
    if (row->ts != SINK_UNKNOWN)
        track_extend_block(track, open->id, row->ts);
}

int64_t span_keep(struct sink_track *track, struct open_span *open)
{
    struct open_span *next = open + 1;
    while (next > track->stack.items && next[-1].id == 0)
        next--;
    for (; next <= open; next++)
        give_id(track, next);
    return open->id;
}

int64_t sink_innermost_id(struct sink_track *track)
{
    struct open_span *open = innermost(track);
    return open != NULL ? span_keep(running_track(track), open) : 0;
}

static bool passes_filter(const struct sink *sink, const struct span_row *row)
{
    return (row->dur == SINK_UNKNOWN || row->dur >= sink->filter.min_dur) &&
           filter_admits(sink, row->ts, row->dur);
}

void span_write(struct sink_track *track, struct open_span *open)
{
    struct sink *sink = track->sink;
    struct span_row *row = &open->row;
    const bool is_unfinished = (row->shape & SPAN_UNFINISHED) != 0;
    if (!LIST_EMPTY(&track->links))
        links_end_span(track);
    if (open->id == 0) {
        if (!is_unfinished && !passes_filter(sink, row)) {
            track->args.count = open->args_start;
            sink->input.rows_left_out++;
            return;
        }
        span_keep(track, open);
    }
    if (track->args.count > open->args_start)
        row->arg_set = args_store(&sink->arg_sets, sink->store, &track->args, open->args_start);
    if (sink->keeps_only_paths && open->work != NULL && !is_unfinished &&
        work_join_sum(track, open))
        return;
    row->detail = rollup_keep_detail(sink->rollup, &open->place);
    if (sink->spans != NULL)
        span_table_end(sink->spans, open->id, row);
    if (is_unfinished)
        STORE_INSERT(sink->store, "_unfinished", cell_id(open->id), cell_id(row->parent_id),
                     cell_id(row->track), cell_id(row->path), cell_id(row->name),
                     cell_integer(row->ts), cell_integer(row->shape), cell_id(row->detail),
                     cell_integer(row->dur));
    if (open->work != NULL)
        work_end(track, open);
}
