#include "analyzer/readers/chrome/nesting.h"

enum {
    SEARCHED_LANES = 64
};

/* A span that starts as another ends is its sibling. Only an empty one can still be inside: by the
 * order of their halves if both are pairs, else if the other is empty too and no pair. */
static inline bool is_over(const struct extent *open, const struct extent *next)
{
    if (open->end != next->ts || next->end != next->ts)
        return open->end <= next->ts;
    if (open->end_offset != 0)
        return next->offset < open->offset || next->offset > open->end_offset;
    return open->ts != open->end;
}

static inline void advance(struct lane *lane, const struct extent *next)
{
    for (; lane->open.count > 0 && is_over(ARRAY_LAST(&lane->open), next); lane->open.count--)
        sink_end(lane->track, ARRAY_LAST(&lane->open)->end, 0);
}

void lane_advance(struct lane *lane, const struct extent *next)
{
    advance(lane, next);
}

static inline bool takes(struct lane *lane, const struct extent *span)
{
    advance(lane, span);
    return lane->open.count == 0 || span->end <= ARRAY_LAST(&lane->open)->end;
}

struct lane *lanes_find(lane_list *lanes, const struct extent *span)
{
    if (lanes->count == 0 || takes(&lanes->items[0], span))
        return lanes->count > 0 ? &lanes->items[0] : NULL;
    for (size_t index = lanes->count > SEARCHED_LANES ? lanes->count - SEARCHED_LANES : 1;
         index < lanes->count; index++)
        if (takes(&lanes->items[index], span))
            return &lanes->items[index];
    return NULL;
}

struct sink_track *lanes_reaching(lane_list *lanes, int64_t ts)
{
    for (size_t index = 0; index < lanes->count && index < SEARCHED_LANES; index++) {
        struct lane *lane = &lanes->items[index];
        lane_advance(lane, &(struct extent){.ts = ts - 1, .end = ts});
        if (lane->open.count > 0)
            return lane->track;
    }
    return NULL;
}

struct lane *lanes_add(lane_list *lanes, struct sink_track *track)
{
    ARRAY_PUSH(lanes, (struct lane){.track = track});
    return ARRAY_LAST(lanes);
}

void lanes_close(lane_list *lanes, int64_t last, bool first_is_thread)
{
    for (size_t index = lanes->count; index-- > 0;) {
        struct lane *lane = &lanes->items[index];
        for (; lane->open.count > 0; lane->open.count--) {
            const int64_t end = ARRAY_LAST(&lane->open)->end;
            sink_end(lane->track, end == INT64_MAX ? last : end,
                     end == INT64_MAX ? SPAN_UNFINISHED : 0);
        }
        if (index == 0 && first_is_thread)
            sink_thread_end(lane->track, last, false);
        else
            sink_track_end(lane->track, last);
        ARRAY_FREE(&lane->open);
    }
    ARRAY_FREE(lanes);
}
