/* What each mode records of an allocation and of its release. For use inside the writer. */
#ifndef WRITER_PRELOAD_ALLOCATORS_ALLOCATIONS_H
#define WRITER_PRELOAD_ALLOCATORS_ALLOCATIONS_H

#include "writer/core/producer.h"
#include "writer/preload/preload.h"
#include "writer/stacks/samples.h"
#include "writer/unwind/unwind.h"

struct countdown {
    uint64_t bytes_until_sample; /* with the chosen byte; 0 before the first is chosen */
    size_t last_size;            /* of a malloc that was counted before it could fail */
};

extern THREAD_LOCAL struct countdown countdown;

void sample_allocation(const void *block, size_t size);
void record_exact_block(const void *block, size_t size, uint32_t stack);

/* Small enough to be inline, since sampling nearly always ends here. */
static inline void record_block(const void *block, size_t size)
{
    if (preload_settings.alloc_mode != ALLOC_SAMPLED) {
        /* The stack is taken here, where it has one frame of ours less to step through. */
        record_exact_block(block, size,
                           preload_settings.alloc_mode == ALLOC_STACKS ? current_stack() : 0);
        return;
    }
    producer.allocated += size;
    if (size < countdown.bytes_until_sample && size < preload_settings.sample_bytes)
        countdown.bytes_until_sample -= size;
    else
        sample_allocation(block, size);
}

/* Nearly every release, when sampling. The allocator's calls beneath it are then no samples either.
 */
static inline bool release_is_ignored(const void *block)
{
    return __builtin_expect(preload_settings.alloc_mode == ALLOC_SAMPLED, 1) &&
           __builtin_expect(!may_be_sampled((uintptr_t)block), 1);
}

static inline void record_release(const void *block)
{
    struct sampled_block unused;
    if (!preload_settings.has_only_exact_blocks && sample_take(0, (uintptr_t)block, &unused))
        producer_free_sample(0, (uintptr_t)block);
    else if (preload_settings.has_only_exact_blocks || preload_settings.alloc_mode != ALLOC_SAMPLED)
        producer_free(0, (uintptr_t)block);
}

/* The one kind of call that is recorded at rest. Relaxed: see sees_allocations(). */
static inline bool may_release_sample_at_rest(uintptr_t block)
{
    return atomic_load_explicit(&preload_state, memory_order_relaxed) == PRELOAD_RESTING &&
           may_be_sampled(block) && !inside_writer;
}

#endif
