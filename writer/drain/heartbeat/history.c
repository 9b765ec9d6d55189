#include "writer/drain/heartbeat/history.h"

#include <string.h>
#include <sys/param.h>

enum {
    BYTES_PER_BEAT = 64,
    SHARE_OF_FILE = 16,
    /* A hole of the usual length weighs as much as a bend of about a tenth of a figure's height. */
    BEND_WEIGHT = 32,
};

/* The figures whose shape is worth keeping. Totals lose nothing but their bends. */
static const enum status_value shaped[] = {STATUS_RESIDENT,  STATUS_CGROUP_USAGE,
                                           STATUS_THREADS,   STATUS_DESCRIPTORS,
                                           STATUS_THROTTLED, STATUS_MAJOR_FAULTS};

enum {
    SHAPED_COUNT = sizeof shaped / sizeof shaped[0]
};

/* Indexes, each of the first that has the value. */
struct extremes {
    uint32_t highest[SHAPED_COUNT];
    uint32_t least_resident;
};

void history_begin(struct history *history, uint64_t file_budget)
{
    const uint64_t fitting = file_budget / SHARE_OF_FILE / BYTES_PER_BEAT;
    history->capacity =
        file_budget == 0 ? 0 : (uint32_t)MIN(MAX(fitting, HISTORY_LEAST), HISTORY_MOST);
    history->count = 0;
}

/* The first heartbeat is kept anyway, and is of a process that has hardly begun. */
static struct extremes find_extremes(const struct history *history)
{
    struct extremes found = {.least_resident = 1};
    for (uint32_t i = 1; i < history->count; i++) {
        const int64_t *beat = history->beats[i];
        for (unsigned k = 0; k < SHAPED_COUNT; k++) {
            if (beat[shaped[k]] > history->beats[found.highest[k]][shaped[k]])
                found.highest[k] = i;
        }
        /* Unsigned, so that what is unknown is never the least. */
        if ((uint64_t)beat[STATUS_RESIDENT] <
            (uint64_t)history->beats[found.least_resident][STATUS_RESIDENT])
            found.least_resident = i;
    }
    return found;
}

static double between(const int64_t *from, const int64_t *to, enum status_value value)
{
    return (double)to[value] - (double)from[value];
}

/* What would be lost with it: the hole that it leaves, which matters less the older it is, and
 * how far it lies from the line across that hole. */
static double worth(const struct history *history, const struct extremes *extremes, uint32_t index)
{
    const int64_t *before = history->beats[index - 1];
    const int64_t *beat = history->beats[index];
    const int64_t *after = history->beats[index + 1];
    const int64_t *last = history->beats[history->count - 1];
    const double hole = between(before, after, STATUS_TIME);
    const double along = between(before, beat, STATUS_TIME) / hole;
    double bend = 0;
    for (unsigned k = 0; k < SHAPED_COUNT; k++) {
        if (extremes->highest[k] == index || extremes->least_resident == index)
            return __builtin_inf();
        const double height = (double)history->beats[extremes->highest[k]][shaped[k]];
        const double off =
            between(before, beat, shaped[k]) - along * between(before, after, shaped[k]);
        if (height > 0)
            bend = MAX(bend, __builtin_fabs(off) / height);
    }
    const double age =
        between(beat, last, STATUS_TIME) + between(history->beats[0], last, STATUS_TIME) / 4;
    return hole * history->capacity / age + bend * BEND_WEIGHT;
}

void history_add(struct history *history, const int64_t status[STATUS_VALUE_COUNT])
{
    if (history->capacity == 0 ||
        (history->count > 0 &&
         status[STATUS_TIME] <= history->beats[history->count - 1][STATUS_TIME]))
        return;
    memcpy(history->beats[history->count++], status, sizeof history->beats[0]);
    if (history->count <= history->capacity)
        return;
    const struct extremes extremes = find_extremes(history);
    uint32_t victim = 1;
    double least = __builtin_inf();
    for (uint32_t i = 1; i + 1 < history->count; i++) {
        const double own = worth(history, &extremes, i);
        if (own < least) {
            least = own;
            victim = i;
        }
    }
    history->count--;
    memmove(history->beats[victim], history->beats[victim + 1],
            (history->count - victim) * sizeof history->beats[0]);
}
