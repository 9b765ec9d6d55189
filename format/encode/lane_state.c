#include "format/encode/lane_state.h"

#include <string.h>

void lane_keep_record(struct lane_state *lane, const struct buffer *stored)
{
    struct open_span *span = &lane->spans[lane->depth];
    if (stored->failed || stored->size > sizeof lane->records - span->records_end)
        return;
    memcpy(lane->records + span->records_end, stored->bytes, stored->size);
    span->records_end += (uint32_t)stored->size;
}

void lane_cross_gap(struct lane_state *lane, uint32_t kept_depth, uint32_t depth)
{
    if (lane->depth > kept_depth)
        lane->depth = kept_depth;
    while (lane->depth < depth)
        lane_open_span(lane, NAME_LOST);
}

bool lane_name_thread(struct lane_thread *thread, const char *name, size_t size)
{
    if (size > sizeof thread->name)
        size = sizeof thread->name;
    if (size == 0 || (size == thread->name_size && memcmp(thread->name, name, size) == 0))
        return false;
    memcpy(thread->name, name, size);
    thread->name_size = (uint8_t)size;
    return true;
}

void lane_release(const struct lane_state *lane, struct ring_lane *ring)
{
    /* Relaxed: both were stored by this thread. */
    const uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    const bool first_in_use =
        atomic_load_explicit(&ring->checkpoints[0].position, memory_order_relaxed) == tail;
    if (tail == lane->position)
        return;

    struct ring_checkpoint *spare = &ring->checkpoints[first_in_use ? 1 : 0];
    spare->stamp = lane->stamp;
    spare->depth = lane->depth;
    spare->thread_serial = lane->thread.serial;
    spare->tid = lane->thread.tid;
    spare->thread_named = lane->thread.named;
    /* Relaxed: recovery looks at this checkpoint only once the tail below equals it. */
    atomic_store_explicit(&spare->position, lane->position, memory_order_relaxed);
    /* Release: pairs with the acquire load in free_words() of writer/core/producer/emit.c, so that
     * words are overwritten only after they were read. */
    atomic_store_explicit(&ring->tail, lane->position, memory_order_release);
}
