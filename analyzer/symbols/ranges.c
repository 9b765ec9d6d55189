#include "analyzer/symbols/ranges.h"

static int outermost_first(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void ranges_sort(range_set *ranges)
{
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, outermost_first);
    for (size_t i = 0; i < ranges->count; i++) {
        size_t outer = i;
        while (outer && ranges->items[outer - 1].end <= ranges->items[i].end)
            outer = ranges->items[outer - 1].enclosing;
        ranges->items[i].enclosing = outer;
    }
}

size_t ranges_find(const range_set *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low && ranges->items[low - 1].end <= address)
        low = ranges->items[low - 1].enclosing;
    return low ? ranges->items[low - 1].value : 0;
}
