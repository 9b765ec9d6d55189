/* The stretches that a recording knows nothing of, which count in no figure. */
#include "analyzer/sink/state.h"

#include "analyzer/base/saturate.h"

#include <sys/param.h>

/* Leaves out what the whole process has already, so that no moment is in two rows of a thread. */
static void add(struct sink *sink, const struct sink_track *place, stretch_set *set,
                struct time_range rest, enum unknown_cause cause)
{
    const stretch_set *shared = &sink->input.unknown;
    while (rest.start < rest.end) {
        const size_t at = stretches_after(shared, rest.start);
        const struct time_range next =
            at < shared->count ? shared->items[at] : (struct time_range){rest.end, rest.end};
        const struct time_range piece = {rest.start, MIN(rest.end, next.start)};
        if (piece.start < piece.end)
            STORE_INSERT(sink->store, "_unknown", cell_id(sink->input.first_upid),
                         cell_id(place != NULL ? place->utid : 0), cell_integer(piece.start),
                         cell_integer(saturating_distance(piece.start, piece.end)),
                         cell_integer(cause));
        stretches_add(set, piece);
        rest.start = next.end;
    }
}

void sink_unknown(struct sink *sink, struct time_range stretch, enum unknown_cause cause)
{
    add(sink, NULL, &sink->input.unknown, stretch, cause);
}

void sink_thread_unknown(struct sink_track *track, struct time_range stretch,
                         enum unknown_cause cause)
{
    add(track->sink, track, &track->unknown, stretch, cause);
}

int64_t track_known_part(const struct sink_track *track, int64_t ts, int64_t dur)
{
    struct time_range range = {ts, INT64_MAX};
    if (ts <= INT64_MAX - dur)
        range.end = ts + dur;
    dur -= stretches_overlap(&track->sink->input.unknown, range);
    return MAX(dur - stretches_overlap(&track->unknown, range), 0);
}
