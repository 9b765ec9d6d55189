#include "analyzer/diff/gate.h"

#include <math.h>
#include <string.h>

enum {
    MILLION = 1000 * 1000,
    UNIT_SHARE = UNIT_BYTES + 1,
};

static const struct suffix {
    const char *text;
    int unit;
    double factor;
} suffixes[] = {
    {"%", UNIT_SHARE, 1e4},        {"", UNIT_COUNT, 1},           {"ns", UNIT_NANOSECONDS, 1},
    {"us", UNIT_NANOSECONDS, 1e3}, {"ms", UNIT_NANOSECONDS, 1e6}, {"s", UNIT_NANOSECONDS, 1e9},
    {"B", UNIT_BYTES, 1},          {"K", UNIT_BYTES, 0x1p10},     {"KiB", UNIT_BYTES, 0x1p10},
    {"M", UNIT_BYTES, 0x1p20},     {"MiB", UNIT_BYTES, 0x1p20},   {"G", UNIT_BYTES, 0x1p30},
    {"GiB", UNIT_BYTES, 0x1p30},
};

/* The unit of the amount in the first `size` bytes; -1 if they hold none. */
static int parse_amount(const char *text, size_t size, int64_t *amount)
{
    char *end;
    const double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return -1;
    const size_t rest = size - (size_t)(end - text);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const struct suffix *suffix = &suffixes[i];
        if (strlen(suffix->text) == rest && memcmp(end, suffix->text, rest) == 0 &&
            number * suffix->factor < (double)INT64_MAX) {
            *amount = llround(number * suffix->factor);
            return suffix->unit;
        }
    }
    return -1;
}

bool gate_parse(const char *limit, const char *floors, struct gate *gate, struct error *error)
{
    *gate = (struct gate){0};
    if (parse_amount(limit, strlen(limit), &gate->limit) != UNIT_SHARE)
        return error_set(error, "--fail-over takes a percentage, such as 10%%, not '%s'", limit);
    for (const char *item = floors ? floors : GATE_DEFAULT_FLOORS;; item++) {
        const size_t size = strcspn(item, ",");
        int64_t amount;
        const int unit = parse_amount(item, size, &amount);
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
