/* A set of times, as stretches in order that do not touch. A zeroed one is empty. */
#ifndef ANALYZER_BASE_STRETCHES_H
#define ANALYZER_BASE_STRETCHES_H

#include "analyzer/base/array.h"

#include <stdint.h>

struct time_range {
    int64_t start;
    int64_t end; /* the first moment after it */
};

typedef ARRAY(struct time_range) stretch_set;

/* Joins it to those that it touches. An empty one adds nothing. */
void stretches_add(stretch_set *set, struct time_range added);

/* The index of the first that ends after `time`; the count if none does. */
size_t stretches_after(const stretch_set *set, int64_t time);

/* How much of `range` is in the set. */
int64_t stretches_overlap(const stretch_set *set, struct time_range range);

#endif
