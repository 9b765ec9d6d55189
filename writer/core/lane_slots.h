/* The table of lanes. A lane passes to a new thread once its owner is gone for good, not when the
 * owner's destructors run: later destructors, and the C library itself, still record events. */
#ifndef WRITER_CORE_LANE_SLOTS_H
#define WRITER_CORE_LANE_SLOTS_H

#include "writer/core/recording.h"

/* For one thread at a time. False if every slot is taken. */
bool lane_slots_add(struct ring_lane *ring, uint64_t capacity, uint32_t generation);

/* In a forked child once the thread that forked has let go of its lane. */
void lane_slots_forget_after_fork(void);

/* For the owner, which got the lane in that generation. */
static inline void lane_set_deadline(struct lane *lane, uint64_t deadline, uint32_t generation)
{
    /* Relaxed: a stop that this misses is yet to clear the deadline. */
    if (atomic_load_explicit(&lane->deadline, memory_order_relaxed) == deadline)
        return;
    /* Sequentially consistent: the reverse of a stop's store and lane_slots_end_deadlines(). */
    atomic_store(&lane->deadline, deadline);
    if (atomic_load(&the_recording()->generation) != generation)
        atomic_store(&lane->deadline, 0);
}

/* Right after the recording's generation has become 0. */
void lane_slots_end_deadlines(void);

/* Takes every lane out of service, and unmaps those that no thread can be writing to. */
void lane_slots_retire(void);

/* True if the lane has no owner, perhaps because this call found the owner gone. */
bool lane_reap(struct lane *lane);

/* Makes the thread the owner if the lane is free, in service and at least half empty. */
bool lane_try_claim(struct lane *lane, uint32_t generation, pid_t tid);

#endif
