/* Finds the innermost of nested address ranges. A zeroed set is empty. */
#ifndef ANALYZER_SYMBOLS_RANGES_H
#define ANALYZER_SYMBOLS_RANGES_H

#include "analyzer/base/array.h"

#include <stdint.h>

struct range {
    uint64_t start;
    uint64_t end;
    size_t value;     /* not 0; among equal ranges, the highest is the innermost */
    size_t enclosing; /* its index plus 1, set by ranges_sort() */
};

typedef ARRAY(struct range) range_set;

/* Call it between the last push and the first look-up. */
void ranges_sort(range_set *ranges);

/* The value, or 0 if no range covers the address. */
size_t ranges_find(const range_set *ranges, uint64_t address);

#endif
