/* The cost columns of one row of a roll-up. A zeroed one is empty. */
#ifndef ANALYZER_SINK_ROLLUP_SUMS_H
#define ANALYZER_SINK_ROLLUP_SUMS_H

#include "analyzer/base/saturate.h"
#include "analyzer/db/store.h"

struct span_cost {
    bool gives_bytes; /* a totals-only row, with bytes but no counts */
    int64_t dur;      /* negative if unknown */
    int64_t self_dur;
    int64_t alloc_bytes;
    int64_t alloc_count;
    int64_t self_alloc_bytes;
    int64_t self_alloc_count;
};

/* Whether each input that has ended has allocation data, which is known only then. */
typedef ARRAY(bool) ended_inputs;

/* What every span changes comes first, to share a cache line. */
struct cost_sums {
    int64_t calls;
    int64_t dur;
    int64_t self_dur;
    int64_t max_dur;
    uint64_t inverted_min_dur; /* so that 0 is no time at all, and the least is the greatest */
    uint32_t last_input;       /* the latest to add here, from 0 */
    bool has_allocations;      /* true of an input before that one */
    bool gives_bytes;
    int64_t alloc_bytes;
    int64_t alloc_count;
    int64_t self_alloc_bytes;
    int64_t self_alloc_count;
};

void sums_change_input(struct cost_sums *sums, const ended_inputs *inputs);
void sums_add_allocations(struct cost_sums *sums, const struct span_cost *cost, bool outermost);

/* Only an `outermost` span adds its inclusive cost. */
static inline void sums_add(struct cost_sums *sums, const ended_inputs *inputs,
                            const struct span_cost *cost, bool outermost)
{
    if (sums->last_input != inputs->count)
        sums_change_input(sums, inputs);
    sums->calls++;
    if (cost->dur >= 0) {
        const uint64_t inverted = ~(uint64_t)cost->dur;
        sums->inverted_min_dur =
            inverted > sums->inverted_min_dur ? inverted : sums->inverted_min_dur;
        sums->max_dur = cost->dur > sums->max_dur ? cost->dur : sums->max_dur;
        saturating_add(&sums->self_dur, cost->self_dur);
        saturating_add(&sums->dur, outermost ? cost->dur : 0);
    }
    if ((cost->alloc_count | cost->alloc_bytes | cost->gives_bytes) != 0)
        sums_add_allocations(sums, cost, outermost);
}

/* These two are for when every input has ended. */
void sums_merge(struct cost_sums *sums, const ended_inputs *inputs, const struct cost_sums *part,
                bool outermost);
void sums_write(const struct cost_sums *sums, const ended_inputs *inputs, struct store *store,
                const char *table, const struct cell *key, size_t key_count);

#endif
