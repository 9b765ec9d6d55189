#include "analyzer/diff/gate.h"

#include "analyzer/base/text/amount.h"

#include <math.h>
#include <string.h>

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

enum verdict gate_judge(const struct gate *gate, const struct diff *diff,
                        const struct diff_row *row)
{
    const struct diff_row *whole = &diff->rows[0];
    /* A new row has no size of its own to grow from, and may be an old one renamed. */
    const int64_t base = row->presence == DIFF_NEW ? whole->old.median : row->old.median;
    if (excess(row->change, gate->limit, base) <= 0)
        return VERDICT_PASS;
    const int64_t size = row->new.median > -row->old.median ? row->new.median : -row->old.median;
    if (size < gate->least[diff->unit] || excess(size, gate->least_share, whole->new.median) < 0)
        return VERDICT_SMALL;
    return diff_is_noise(row) ? VERDICT_NOISE : VERDICT_FAIL;
}
