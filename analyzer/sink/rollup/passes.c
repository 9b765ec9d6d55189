#include "analyzer/sink/rollup/passes.h"

#include "analyzer/base/saturate.h"
#include "format/buffer.h"
#include "format/read/cursor.h"

#include <sys/param.h>

enum {
    MAX_SUMS = 65536,
    NO_SUM = 1, /* in `of_task` */
};

static bool fits_key(int64_t serial)
{
    return serial >= 0 && serial <= UINT32_MAX;
}

static uint32_t unknown_columns(const struct profile_cost *cost)
{
    uint32_t unknown = 0;
    for (unsigned column = 0; column <= PROFILE_RETAINED; column++)
        unknown |= (uint32_t)(cost->of[column] < 0) << column;
    return unknown;
}

/* The views cut CPU time to wall time, which gives the same for a sum only if it does for all. */
static bool exceeds_alike(const struct work_row *a, const struct work_row *b, unsigned column)
{
    return (a->cost.of[column] > a->dur) == (b->cost.of[column] > b->dur);
}

static bool is_alike(const struct pass_sum *sum, const struct work_row *pass, uint32_t unknown)
{
    return sum->unknown == unknown && sum->row.outer_path == pass->outer_path &&
           sum->row.shape == pass->shape && (sum->row.recursion == 0) == (pass->recursion == 0) &&
           exceeds_alike(&sum->row, pass, PROFILE_CPU) &&
           exceeds_alike(&sum->row, pass, PROFILE_USER);
}

static void join(struct work_row *sum, const struct work_row *pass)
{
    saturating_add(&sum->dur, pass->dur);
    saturating_add(&sum->seen_alloc, pass->seen_alloc);
    saturating_add(&sum->seen_growth, pass->seen_growth);
    sum->seen_peak = MAX(sum->seen_peak, pass->seen_peak);
    sum->seen_live = MAX(sum->seen_live, pass->seen_live);
    for (unsigned column = 0; column <= PROFILE_RETAINED; column++) {
        const int64_t value = pass->cost.of[column];
        if (column == PROFILE_ABS_TOP_HEAP || column == PROFILE_RETAINED)
            sum->cost.of[column] = MAX(sum->cost.of[column], value);
        else if (value > 0)
            saturating_add(&sum->cost.of[column], value);
    }
}

static void log_pass(struct pass_sums *sums, uint32_t number, const struct work_row *pass)
{
    const uint64_t values[] = {number, (uint64_t)pass->dur,
                               difference_of((uint64_t)pass->ts, sums->last_ts),
                               difference_of((uint64_t)pass->serial, sums->last_serial)};
    ARRAY_RESERVE(&sums->log, sums->log.count + COUNT_OF(values) * VARINT_MAX_SIZE);
    for (size_t index = 0; index < COUNT_OF(values); index++)
        sums->log.count = (size_t)(varint_write(sums->log.items + sums->log.count, values[index]) -
                                   sums->log.items);
    sums->last_ts = (uint64_t)pass->ts;
    sums->last_serial = (uint64_t)pass->serial;
}

enum pass_fate pass_sums_add(struct pass_sums *sums, const struct work_row *pass)
{
    if (pass->ts < 0 || pass->dur < 0 || pass->seen_alloc < 0 || !fits_key(pass->serial))
        return PASS_REFUSED;
    const uint64_t key = map_pair(pass->track, pass->path);
    const uint32_t latest = (uint32_t)map_get(&sums->latest, key);
    const uint32_t unknown = unknown_columns(&pass->cost);
    for (uint32_t number = latest; number != 0; number = sums->all.items[number - 1].earlier) {
        if (is_alike(&sums->all.items[number - 1], pass, unknown)) {
            join(&sums->all.items[number - 1].row, pass);
            log_pass(sums, number, pass);
            return PASS_JOINED_SUM;
        }
    }
    if (sums->all.count == MAX_SUMS)
        return PASS_REFUSED;
    ARRAY_PUSH(&sums->all, (struct pass_sum){*pass, unknown, latest});
    map_remove(&sums->latest, key);
    map_add(&sums->latest, key, sums->all.count);
    log_pass(sums, (uint32_t)sums->all.count, pass);
    return PASS_BEGAN_SUM;
}

void pass_sums_note_task(struct pass_sums *sums, uint32_t upid, int64_t pass_serial)
{
    if (pass_serial != 0 && fits_key(pass_serial))
        map_add(&sums->of_task, map_pair(upid, (uint32_t)pass_serial), NO_SUM);
}

static void add_pauses(struct pass_sum *sum, const struct pauses *pauses, int64_t ts, int64_t dur)
{
    struct pause stretch = {.upid = sum->row.upid, .utid = sum->row.utid, .start = ts, .end = ts};
    saturating_add(&stretch.end, dur);
    const int64_t paused = pauses_during(pauses, stretch);
    int64_t *total = &sum->row.cost.of[PROFILE_GC];
    if (*total < 0)
        *total = paused;
    else
        saturating_add(total, paused);
}

void pass_sums_settle(struct pass_sums *sums, const struct pauses *pauses)
{
    if (sums->log.count == 0 || (pauses->all.count == 0 && sums->of_task.count == 0))
        return;
    struct cursor log = {sums->log.items, sums->log.items + sums->log.count, false};
    uint64_t ts = 0;
    uint64_t serial = 0;
    while (!cursor_done(&log)) {
        const uint64_t number = cursor_varint(&log);
        const int64_t dur = (int64_t)cursor_varint(&log);
        ts = cursor_difference(&log, ts);
        serial = cursor_difference(&log, serial);
        struct pass_sum *sum = &sums->all.items[number - 1];
        if (pauses->all.count > 0 && (sum->unknown >> PROFILE_GC & 1) != 0)
            add_pauses(sum, pauses, (int64_t)ts, dur);
        const uint64_t key = map_pair(sum->row.upid, (uint32_t)serial);
        if (map_get(&sums->of_task, key) == NO_SUM) {
            map_remove(&sums->of_task, key);
            map_add(&sums->of_task, key, number + 1);
        }
    }
}

int64_t pass_sums_find(const struct pass_sums *sums, uint32_t upid, int64_t pass_serial)
{
    const uint64_t found =
        fits_key(pass_serial) ? map_get(&sums->of_task, map_pair(upid, (uint32_t)pass_serial)) : 0;
    return found > NO_SUM ? sums->all.items[found - 2].row.id : 0;
}

void pass_sums_free(struct pass_sums *sums)
{
    ARRAY_FREE(&sums->all);
    ARRAY_FREE(&sums->log);
    map_free(&sums->latest);
    map_free(&sums->of_task);
}
