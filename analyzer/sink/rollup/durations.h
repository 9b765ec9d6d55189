/* How long one name's spans took: a histogram, and the slowest few. A zeroed one is empty. */
#ifndef ANALYZER_SINK_ROLLUP_DURATIONS_H
#define ANALYZER_SINK_ROLLUP_DURATIONS_H

#include "analyzer/db/store.h"

enum {
    SLOWEST_KEPT = 20,
    /* Each power of two is cut into 32 buckets, so a bucket's middle is within 1/64 of its ends. */
    BUCKET_BITS = 5,
};

struct timed_span {
    int64_t dur;
    int64_t id;
};

struct durations {
    /* Slowest first. These join the histogram only at the end, so a rare name needs none. */
    ARRAY(struct timed_span) slowest;
    int64_t *calls;
    uint32_t first_bucket;
    uint32_t bucket_count;
};

static inline uint32_t duration_bucket(int64_t dur)
{
    const int shift = 63 - __builtin_clzll((uint64_t)dur | 1U << BUCKET_BITS) - BUCKET_BITS;
    return ((uint32_t)shift << BUCKET_BITS) + (uint32_t)(dur >> shift);
}

/* A span that has a row goes before one that an import's filter left out. */
static inline bool span_outranks(struct timed_span span, struct timed_span other)
{
    return (span.id == 0) == (other.id == 0) ? span.dur > other.dur : span.id != 0;
}

void durations_add_unusual(struct durations *durations, struct timed_span span);

/* `span.dur` is not negative. */
static inline void durations_add(struct durations *durations, struct timed_span span)
{
    const uint32_t index = duration_bucket(span.dur) - durations->first_bucket;
    if (index < durations->bucket_count &&
        !span_outranks(span, durations->slowest.items[SLOWEST_KEPT - 1]))
        durations->calls[index]++;
    else
        durations_add_unusual(durations, span);
}

/* Writes the rows of `name` and frees `durations`. A span with the id 0 has no row to point to. */
void durations_finish(struct durations *durations, struct store *store, uint32_t name);

#endif
