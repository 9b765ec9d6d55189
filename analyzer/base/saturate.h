/* Arithmetic on amounts that come from a file, and so may be absurd. */
#ifndef ANALYZER_BASE_SATURATE_H
#define ANALYZER_BASE_SATURATE_H

#include <stdint.h>

static inline int64_t saturate(uint64_t amount)
{
    return amount > INT64_MAX ? INT64_MAX : (int64_t)amount;
}

/* Neither is negative. */
static inline void saturating_add(int64_t *sum, int64_t amount)
{
    *sum = saturate((uint64_t)*sum + (uint64_t)amount);
}

static inline int64_t saturating_distance(int64_t from, int64_t to)
{
    return to > from ? saturate((uint64_t)to - (uint64_t)from) : 0;
}

#endif
