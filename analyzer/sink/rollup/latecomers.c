#include "analyzer/sink/rollup/latecomers.h"

static bool has_room(const latecomers *list, bool may_grow)
{
    return list->count < (may_grow ? LATECOMERS_KEPT : 1);
}

bool latecomers_would_keep(const latecomers *list, int64_t dur, bool may_grow)
{
    return has_room(list, may_grow) || dur > ARRAY_LAST(list)->dur;
}

void *latecomers_add(latecomers *list, struct latecomer late, bool may_grow)
{
    void *displaced = has_room(list, may_grow) ? NULL : list->items[--list->count].span;
    ARRAY_PUSH(list, late);
    size_t at = list->count - 1;
    for (; at > 0 && late.dur > list->items[at - 1].dur; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = late;
    return displaced;
}
