/* Stretches in which a thread wrote nothing: its events were dropped, or skipped in a pause. */
#ifndef WRITER_CORE_PRODUCER_GAPS_H
#define WRITER_CORE_PRODUCER_GAPS_H

#include "writer/core/producer/limits.h"

enum {
    GAP_WORDS = 2 + GAP_DURATION
};

void gap_put(uint64_t events, uint32_t kept_depth, uint32_t depth, uint64_t stamp);

/* Writes the open gap's record, if there is one. */
void gap_close(uint64_t stamp);

/* For an event that was dropped, or else skipped in a pause, after its effect on the depth. */
void gap_widen(uint32_t depth_before, bool is_dropped);

/* Shows the open gap's effect on the depth, where a kill cannot lose it. */
static inline void show_depths(struct ring_open_gap *gap)
{
    if (producer.kept_depth > recorded_depth())
        producer.kept_depth = recorded_depth();
    /* Relaxed: this thread alone stores to them, and the release in gap_widen() covers them. */
    atomic_store_explicit(&gap->kept_depth, producer.kept_depth, memory_order_relaxed);
    atomic_store_explicit(&gap->depth, recorded_depth(), memory_order_relaxed);
}

#endif
