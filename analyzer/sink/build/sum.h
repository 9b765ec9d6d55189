/* What a row of a build's lists adds up. A zeroed one is empty. */
#ifndef ANALYZER_SINK_BUILD_SUM_H
#define ANALYZER_SINK_BUILD_SUM_H

#include "analyzer/base/saturate.h"

#include <stdbool.h>

struct build_sum {
    int64_t count;
    int64_t dur;
    int64_t bytes;
    bool has_bytes;
};

static inline void build_sum_add(struct build_sum *sum, const struct build_sum *part)
{
    sum->count += part->count;
    saturating_add(&sum->dur, part->dur);
    saturating_add(&sum->bytes, part->bytes);
    sum->has_bytes |= part->has_bytes;
}

#endif
