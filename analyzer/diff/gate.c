#include "analyzer/diff/gate.h"

#include "analyzer/base/text/amount.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    MILLION = 1000 * 1000,
};

bool gate_parse(const char *limit, const char *floors, struct gate *gate, struct error *error)
{
    *gate = (struct gate){0};
    if (amount_parse(limit, strlen(limit), &gate->limit) != UNIT_SHARE)
        return error_set(error, "--fail-over takes a percentage, such as 10%%, not '%s'", limit);
    for (const char *item = floors ? floors : GATE_DEFAULT_FLOORS;; item++) {
        const size_t size = strcspn(item, ",");
        int64_t amount;
        const int unit = amount_parse(item, size, &amount);
        if (unit < 0)
            return error_set(
                error, "--ignore-below takes amounts such as 1%%, 5ms, 64K or 100, not '%.*s'",
                (int)size, item);
        *(unit == UNIT_SHARE ? &gate->least_share : &gate->least[unit]) = amount;
        item += size;
        if (!*item)
            return true;
    }
}

/* By how much `part` exceeds that share of `whole`, in millionths. */
static __int128 excess(int64_t part, int64_t share, int64_t whole)
{
    return (__int128)part * MILLION - (__int128)share * llabs(whole);
}

/* A new row has no size of its own to grow from, and may be an old one renamed. */
static int64_t base_of(const struct diff *diff, const struct diff_row *row)
{
    return row->presence == DIFF_NEW ? diff->rows[0].old.median : row->old.median;
}

enum verdict gate_judge(const struct gate *gate, const struct diff *diff,
                        const struct diff_row *row)
{
    const int64_t base = base_of(diff, row);
    if (row->presence == DIFF_GONE && row->change <= 0)
        return VERDICT_PASS;
    if (excess(row->high, gate->limit, base) <= 0)
        return VERDICT_PASS;
    const int64_t size = MAX(row->new.median, -row->old.median);
    if (size < gate->least[diff->unit] ||
        excess(size, gate->least_share, diff->rows[0].new.median) < 0)
        return excess(row->change, gate->limit, base) > 0 ? VERDICT_SMALL : VERDICT_PASS;
    /* Among many rows, some interval misses. The noise allows for that. */
    return excess(row->low, gate->limit, base) > 0 && !diff_is_noise(row) ? VERDICT_FAIL
                                                                          : VERDICT_INCONCLUSIVE;
}

int64_t gate_more_runs(const struct gate *gate, const struct diff *diff, const struct diff_row *row)
{
    const struct estimate *estimate = &row->estimate;
    const double limit = (double)gate->limit / MILLION * fabs((double)base_of(diff, row));
    const double distance =
        estimate->centre - estimate_from_change(estimate, limit, row->old.median);
    double effort = estimate_effort(estimate, diff->risk, fabs(distance));
    if (distance > 0 && row->low > 0 && diff_is_noise(row))
        effort = fmax(effort, pow((double)row->noise / (double)row->change, 2));
    const double runs = (double)MIN(diff->old_runs, diff->new_runs);
    return (int64_t)fmin(fmax(ceil(runs * (effort - 1)), 1), GATE_MANY_RUNS);
}
