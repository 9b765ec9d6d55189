/* The workloads, the same for every recorder. Define BEGIN(index) and END() before including. */
#ifndef TESTS_WORKLOADS_WORKLOAD_H
#define TESTS_WORKLOADS_WORKLOAD_H

#include "writer/core/common/clock.h"

#include <string.h>

enum {
    NAMES = 64,
    TIGHT_SPANS = 5000000,
    MIXED_SPANS = 1000000,
    MIXED_DEPTH = 8
};

/* Empty spans, nested four deep, with the names in rotation. */
static inline __attribute__((always_inline)) void run_tight(uint32_t spans)
{
    for (uint32_t i = 0; i < spans; i += 4) {
        BEGIN(i % NAMES);
        BEGIN((i + 1) % NAMES);
        BEGIN((i + 2) % NAMES);
        BEGIN((i + 3) % NAMES);
        END();
        END();
        END();
        END();
    }
}

struct mixed {
    uint64_t random;
    double cycles_per_ns;
    uint32_t spans_left;
};

static inline uint32_t mixed_random(struct mixed *mixed, uint32_t bound)
{
    mixed->random = mixed->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((mixed->random >> 32) * bound >> 32);
}

/* A random name, 50 to 2,000 ns of work, then up to two children. */
static inline void mixed_span(struct mixed *mixed, int depth)
{
    mixed->spans_left--;
    const uint32_t name = mixed_random(mixed, NAMES);
    const double work = (50 + mixed_random(mixed, 1951)) * mixed->cycles_per_ns;
    BEGIN(name);
    for (const uint64_t until = cycles_now() + (uint64_t)work; cycles_now() < until;)
        continue;
    for (uint32_t children = depth < MIXED_DEPTH ? mixed_random(mixed, 3) : 0;
         children > 0 && mixed->spans_left > 0; children--)
        mixed_span(mixed, depth + 1);
    END();
}

static inline void run_mixed(void)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    const uint64_t cycles = cycles_now();
    while (clock_ns(CLOCK_MONOTONIC) < start + NS_PER_MS)
        continue;
    struct mixed mixed = {.random = 1, .spans_left = MIXED_SPANS};
    mixed.cycles_per_ns =
        (double)(cycles_now() - cycles) / (double)(clock_ns(CLOCK_MONOTONIC) - start);
    while (mixed.spans_left > 0)
        mixed_span(&mixed, 1);
}

/* Runs "mixed", "tight" or "long" (tight, 20 times over). Returns the wall time per span. */
static inline double run_workload(const char *name)
{
    const bool is_mixed = strcmp(name, "mixed") == 0;
    const uint32_t tight_spans = strcmp(name, "long") == 0 ? 20 * TIGHT_SPANS : TIGHT_SPANS;
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    if (is_mixed)
        run_mixed();
    else
        run_tight(tight_spans);
    return (double)(clock_ns(CLOCK_MONOTONIC) - start) / (is_mixed ? MIXED_SPANS : tight_spans);
}

#endif
