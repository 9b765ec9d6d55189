/* A running total over disjoint, sorted pauses answers each question by binary search. A thread's
 * own pauses add only what its process's leave uncovered. */
#include "analyzer/sink/pauses.h"

#include "analyzer/base/map.h"

static uint64_t group_of(const struct pause *pause)
{
    return map_pair(pause->upid, pause->utid);
}

static int compare_pauses(const void *left, const void *right)
{
    const struct pause *a = left;
    const struct pause *b = right;
    if (group_of(a) != group_of(b))
        return group_of(a) < group_of(b) ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* The last pause that does not sort after `key`, or NULL. */
static const struct pause *last_up_to(const struct pauses *pauses, struct pause key)
{
    size_t low = 0;
    for (size_t high = pauses->all.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_pauses(&pauses->all.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &pauses->all.items[low - 1] : NULL;
}

/* The group's last pause to start by `ts`, cut there; an empty one if there is none. */
static struct pause latest(const struct pauses *pauses, uint32_t upid, uint32_t utid, int64_t ts)
{
    const struct pause key = {.upid = upid, .utid = utid, .start = ts, .end = ts};
    const struct pause *found = last_up_to(pauses, key);
    struct pause pause = found != NULL && group_of(found) == group_of(&key) ? *found : key;
    if (pause.end > ts)
        pause.end = ts;
    return pause;
}

static int64_t shared_until(const struct pauses *pauses, uint32_t upid, int64_t ts)
{
    const struct pause pause = latest(pauses, upid, 0, ts);
    return pause.before + (pause.end - pause.start);
}

static int64_t shared_during(const struct pauses *pauses, const struct pause *stretch)
{
    return shared_until(pauses, stretch->upid, stretch->end) -
           shared_until(pauses, stretch->upid, stretch->start);
}

static int64_t total_through(const struct pauses *pauses, struct pause pause)
{
    const int64_t shared = pause.utid != 0 ? shared_during(pauses, &pause) : 0;
    return pause.before + (pause.end - pause.start - shared);
}

void pauses_merge(struct pauses *pauses)
{
    struct pause *all = pauses->all.items;
    if (pauses->all.count == 0)
        return;
    qsort(all, pauses->all.count, sizeof *all, compare_pauses);
    size_t last = 0;
    for (size_t index = 1; index < pauses->all.count; index++) {
        if (group_of(&all[index]) != group_of(&all[last]) || all[index].start > all[last].end)
            all[++last] = all[index];
        else if (all[index].end > all[last].end)
            all[last].end = all[index].end;
    }
    pauses->all.count = last + 1;
    for (size_t index = 1; index <= last; index++)
        if (group_of(&all[index]) == group_of(&all[index - 1]))
            all[index].before = total_through(pauses, all[index - 1]);
}

int64_t pauses_during(const struct pauses *pauses, struct pause stretch)
{
    const struct pause *any =
        last_up_to(pauses, (struct pause){stretch.upid, UINT32_MAX, .start = INT64_MAX});
    if (any == NULL || any->upid != stretch.upid)
        return -1;
    const int64_t shared = shared_during(pauses, &stretch);
    if (stretch.utid == 0)
        return shared;
    return shared +
           (total_through(pauses, latest(pauses, stretch.upid, stretch.utid, stretch.end)) -
            total_through(pauses, latest(pauses, stretch.upid, stretch.utid, stretch.start)));
}
