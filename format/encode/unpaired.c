#include "format/encode/unpaired.h"

#include "format/chunk.h"
#include "format/record.h"

#include <string.h>

/* Empty places go first, then ends, then begins, and of each the oldest. */
static uint64_t worth_of(const struct request_mark *mark)
{
    return mark->tick == 0 || mark->is_end ? mark->tick : mark->tick + MAX_TICKS;
}

static void follow(struct request_mark *known, struct request_mark event)
{
    const bool awaits_begin = known->is_end && !known->is_paired;
    const uint64_t skew = awaits_begin ? REQUEST_SKEW_NS / TICK_NS : 0;
    if (event.is_end ? event.tick >= known->tick : event.tick > known->tick + skew) {
        event.is_paired = event.is_end && !known->is_end;
        *known = event;
    } else if (known->is_end && !event.is_end) {
        known->is_paired = true;
    }
}

void unpaired_note(struct unpaired *unpaired, struct request_mark event)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    struct mark_set *set = &unpaired->sets[event.id * golden_ratio >> (64 - UNPAIRED_SET_BITS)];
    struct request_mark *least = set->marks;
    for (struct request_mark *mark = set->marks; mark < set->marks + UNPAIRED_WAYS; mark++) {
        if (mark->id == event.id && mark->tick != 0) {
            follow(mark, event);
            return;
        }
        if (worth_of(mark) < worth_of(least))
            least = mark;
    }
    if (!event.is_end && event.tick <= set->forgotten_end)
        return;
    if (least->is_end && least->tick > set->forgotten_end)
        set->forgotten_end = least->tick;
    *least = event;
    unpaired->is_used = true;
}

void unpaired_note_gap(struct unpaired *unpaired, uint64_t tick)
{
    if (tick > unpaired->last_gap)
        unpaired->last_gap = tick;
}

const struct request_mark *unpaired_next(const struct unpaired *unpaired, uint32_t *position,
                                         uint64_t stale)
{
    while (unpaired->is_used && *position < UNPAIRED_WAYS << UNPAIRED_SET_BITS) {
        const struct request_mark *mark =
            &unpaired->sets[*position / UNPAIRED_WAYS].marks[*position % UNPAIRED_WAYS];
        ++*position;
        if (!mark->is_paired && mark->tick > (mark->is_end ? stale : unpaired->last_gap))
            return mark;
    }
    return NULL;
}

void unpaired_clear(struct unpaired *unpaired)
{
    if (unpaired->is_used)
        memset(unpaired, 0, sizeof *unpaired);
}
