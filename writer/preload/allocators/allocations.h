/* What each mode records of an allocation and of its release. For use inside the writer. */
#ifndef WRITER_PRELOAD_ALLOCATORS_ALLOCATIONS_H
#define WRITER_PRELOAD_ALLOCATORS_ALLOCATIONS_H

#include "writer/core/producer.h"
#include "writer/preload/preload.h"
#include "writer/stacks/samples.h"
#include "writer/unwind/unwind.h"

extern THREAD_LOCAL uint64_t bytes_until_sample;

void sample_allocation(const void *block, size_t size);
void record_exact_block(const void *block, size_t size);

/* Small enough to be inline, since sampling nearly always ends here. */
static inline void record_block(const void *block, size_t size)
{
    if (preload_settings.alloc_mode != ALLOC_SAMPLED) {
        record_exact_block(block, size);
        return;
    }
    producer.allocated += size;
    if (size < bytes_until_sample && size < preload_settings.sample_bytes)
        bytes_until_sample -= size;
    else
        sample_allocation(block, size);
}

/* Nearly every release, when sampling. The allocator's calls beneath it are then no samples either.
 */
static inline bool release_is_ignored(const void *block)
{
    return preload_settings.alloc_mode == ALLOC_SAMPLED && !may_be_sampled((uintptr_t)block);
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
