/* What a name or a call path cost: the figures that the roll-up views share. */
#ifndef ANALYZER_QUERY_COST_H
#define ANALYZER_QUERY_COST_H

#include "analyzer/base/text/units.h"

#include <stdbool.h>
#include <stdint.h>

enum figure {
    FIGURE_CALLS,
    FIGURE_TOTAL_DUR,
    FIGURE_SELF_DUR,
    FIGURE_MIN_DUR,
    FIGURE_MAX_DUR,
    FIGURE_ALLOC_BYTES,
    FIGURE_ALLOC_COUNT,
    FIGURE_SELF_ALLOC_BYTES,
    FIGURE_SELF_ALLOC_COUNT,
    FIGURE_COUNT,
    /* No column of the roll-ups: unknown until query/counters.h puts a counter's value here. */
    FIGURE_COUNTER = FIGURE_COUNT,
    FIGURE_SELF_COUNTER,
    /* Only in a ranking by name that asks for them. */
    FIGURE_P50_DUR,
    FIGURE_P95_DUR,
    FIGURE_P99_DUR,
    FIGURE_SLOTS,
};

static inline bool figure_is_percentile(enum figure figure)
{
    return figure >= FIGURE_P50_DUR && figure <= FIGURE_P99_DUR;
}

struct cost {
    int64_t figures[FIGURE_SLOTS];
};

struct figure_info {
    const char *column;  /* in SQL, CSV and JSON: "total_dur" */
    const char *heading; /* for people, and the word for --sort: "total" */
    enum figure_unit unit;
};

extern const struct figure_info figure_infos[FIGURE_SLOTS];

/* The sum of what is known; unknown only if both are. Stops at INT64_MAX or its negative. */
int64_t figure_add(int64_t a, int64_t b);

/* As a comparison for qsort(). */
int figure_order(int64_t a, int64_t b, bool ascending);

struct cost cost_unknown(void);

/* Adds the cost of spans that are neither inside nor around those already in `sum`. */
void cost_add(struct cost *sum, const struct cost *part);

/* Sums the outermost spans. Those that overlap others give only the figures that no other has. */
struct whole {
    struct cost apart;
    struct cost overlapping;
};

struct whole whole_unknown(void);
void whole_add(struct whole *whole, const struct cost *root, bool overlaps);
struct cost whole_cost(const struct whole *whole);

#endif
