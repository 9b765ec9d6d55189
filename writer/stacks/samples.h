/* Sampled blocks that are still live. Their releases are the only ones worth recording, and a
 * flight recorder lists them in each file, so that it cannot forget a slow leak. */
#ifndef WRITER_STACKS_SAMPLES_H
#define WRITER_STACKS_SAMPLES_H

#include "format/record.h"
#include "writer/passtrace.h"

#include <stdatomic.h>

struct sampled_block {
    uint32_t heap;
    int64_t values[SAMPLE_VALUE_COUNT];
};

/* Remembers the block and records it. */
void sample_record(uint32_t heap, uint64_t address, uint64_t bytes, uint64_t objects,
                   uint32_t stack);

enum {
    SAMPLE_SLOT_BITS = 18
};

static inline uint32_t sample_slot_number(uint64_t address)
{
    return (uint32_t)(address * 0x9E3779B97F4A7C15U >> (64 - SAMPLE_SLOT_BITS));
}

/* A bit for each eight slots, set if any has a block. Every free reads it, so it is small enough
 * to stay in the cache. */
extern _Atomic uint64_t sample_filter[(1 << SAMPLE_SLOT_BITS) / 8 / 64];

/* Relaxed: whoever frees a block has got it, in an ordered way, from the thread that sampled it. */
static inline bool may_be_sampled(uint64_t address)
{
    const uint32_t bit = sample_slot_number(address) / 8;
    return (atomic_load_explicit(&sample_filter[bit / 64], memory_order_relaxed) >> bit % 64 & 1) !=
           0;
}

/* Forgets the block, and gives what was known of it. False if it is no sample. */
bool sample_take(uint32_t heap, uint64_t address, struct sampled_block *block);
void sample_put_back(const struct sampled_block *block);

/* They are kept in the ring file too, for rotations and snapshots, until samples_end(). */
void samples_begin(void);
void samples_end(void);
void samples_forget_after_fork(void);

/* The public calls. */
void heap_sample(passtrace_heap heap, const passtrace_sample *sample);
void heap_sample_free(passtrace_heap heap, const void *address);

#endif
