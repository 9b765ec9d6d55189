/* What a name or a call path cost: the figures that the roll-up views share. */
#ifndef ANALYZER_QUERY_COST_H
#define ANALYZER_QUERY_COST_H

#include "analyzer/model/measure.h"

#include <stdbool.h>
#include <stdint.h>

struct cost {
    int64_t figures[FIGURE_SLOTS];
};

/* The sum of what is known; unknown only if both are. Stops at INT64_MAX or its negative. */
int64_t figure_add(int64_t a, int64_t b);

/* The figure of two rows together. */
int64_t measure_add(const struct measure *measure, int64_t a, int64_t b);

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
