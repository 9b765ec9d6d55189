/* What happens beside the spans: marks, flows, gaps, counts and levels. */
#include "analyzer/sink/state.h"

/* Above every span's, since `slice` has both. */
#define FIRST_MARK_ID (INT64_C(1) << 40)

int64_t sink_instant(struct sink_track *track, const struct sink_span *instant,
                     const struct sink_arg *args, size_t count)
{
    track = running_track(track);
    struct sink *sink = track->sink;
    const int64_t id = FIRST_MARK_ID + sink->mark_count++;
    track->last_ts = instant->ts;
    if (sink->spans == NULL)
        return id;
    if (!filter_admits_point(sink, instant->ts))
        return 0;
    const size_t start = track->args.count;
    args_pack(&track->args, args, count);
    const int64_t arg_set = args_store(&sink->arg_sets, sink->store, &track->args, start);
    STORE_INSERT(sink->store, "_mark", cell_id(id), cell_id(sink_innermost_id(track)),
                 cell_id(track->id), cell_id(instant->name), cell_signed(instant->ts),
                 cell_integer(span_shape(instant->category, track->stack.count, SPAN_PLAIN, 0)),
                 cell_id(arg_set));
    return id;
}

void sink_mark(struct sink_track *track, int64_t ts, uint32_t name)
{
    sink_instant(track, &(struct sink_span){.ts = ts, .name = name}, NULL, 0);
}

void sink_flow(struct sink *sink, int64_t from_id, int64_t to_id)
{
    if (sink->spans != NULL && from_id != 0 && to_id != 0)
        STORE_INSERT(sink->store, "_flow", cell_id(0), cell_id(from_id), cell_id(to_id));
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

static void add_level(struct sink *sink, uint32_t upid, int64_t ts, uint32_t name,
                      struct cell value)
{
    if (sink->spans == NULL || !filter_admits_point(sink, ts))
        return;
    const uint64_t key = map_pair(upid, name);
    if (map_add(&sink->input.level_tracks, key, sink->last_track_id + 1))
        STORE_INSERT(sink->store, "_level_track", cell_id(++sink->last_track_id), cell_id(upid),
                     cell_id(name));
    STORE_INSERT(sink->store, "_level", cell_id(0),
                 cell_id((int64_t)map_get(&sink->input.level_tracks, key)), cell_signed(ts), value);
}

void sink_level(struct sink_track *track, int64_t ts, uint32_t name, int64_t value)
{
    add_level(track->sink, track->thread.upid, ts, name, cell_integer(value));
}

void sink_real_level(struct sink *sink, uint32_t upid, int64_t ts, uint32_t name, double value)
{
    add_level(sink, upid, ts, name, cell_real(value));
}
