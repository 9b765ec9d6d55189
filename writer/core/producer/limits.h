/* A thread's depth, and the limits within which its events are the common case. */
#ifndef WRITER_CORE_PRODUCER_LIMITS_H
#define WRITER_CORE_PRODUCER_LIMITS_H

#include "writer/core/lane_slots.h"
#include "writer/core/producer.h"

static inline uint32_t lane_depth(void)
{
    return producer.beneath + producer.depth;
}

static inline uint32_t recorded_depth(void)
{
    return lane_depth() < MAX_DEPTH ? lane_depth() : MAX_DEPTH;
}

static inline void end_common_case(void)
{
    producer.span_limit = 0;
    producer.limit = 0;
}

/* After any change of the limit, the cells or the depth, other than by the common case. */
static inline void plan_spans(void)
{
    const bool can_nest = producer.cell_count == 0 && producer.depth < producer.max_depth;
    const uint64_t too_deep = can_nest ? producer.head + (producer.max_depth - producer.depth) : 0;
    if (producer.limit != 0)
        lane_set_deadline(producer.lane, producer.stamp | COMMON_STAMP_MASK, producer.generation);
    producer.span_limit = too_deep < producer.limit ? too_deep : producer.limit;
}

void producer_set_depths(uint32_t beneath, uint32_t depth);

#endif
