#include "analyzer/base/stretches.h"

#include "analyzer/base/saturate.h"

#include <string.h>
#include <sys/param.h>

size_t stretches_after(const stretch_set *set, int64_t time)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (set->items[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void stretches_add(stretch_set *set, struct time_range added)
{
    if (added.start >= added.end)
        return;
    size_t first = stretches_after(set, added.start);
    first -= first > 0 && set->items[first - 1].end == added.start;
    size_t last = first;
    for (; last < set->count && set->items[last].start <= added.end; last++)
        added = (struct time_range){MIN(added.start, set->items[last].start),
                                    MAX(added.end, set->items[last].end)};
    ARRAY_PUSH(set, added);
    const size_t later = set->count - 1 - last;
    memmove(&set->items[first + 1], &set->items[last], later * sizeof added);
    set->items[first] = added;
    set->count = first + 1 + later;
}

int64_t stretches_overlap(const stretch_set *set, struct time_range range)
{
    int64_t overlap = 0;
    for (size_t at = stretches_after(set, range.start);
         at < set->count && set->items[at].start < range.end; at++)
        saturating_add(&overlap, saturating_distance(MAX(set->items[at].start, range.start),
                                                     MIN(set->items[at].end, range.end)));
    return overlap;
}
