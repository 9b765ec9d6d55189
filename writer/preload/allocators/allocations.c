/* Sampling. A thread's allocated bytes are cut into windows of one size, and one byte of each is
 * chosen at random. Every byte has the same chance, whatever the pattern of allocation, so a block
 * that stands for a window's bytes for each chosen byte in it is an unbiased estimate. */
#include "writer/preload/allocators/allocations.h"

#include <errno.h>
#include <unistd.h>

THREAD_LOCAL struct countdown countdown;
static THREAD_LOCAL uint64_t rest_of_window;
static THREAD_LOCAL uint64_t random_state;
static THREAD_LOCAL uint64_t last_window;

/* SplitMix64. */
static uint64_t random_below(uint64_t bound)
{
    uint64_t value = random_state += 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return (value ^ value >> 31) % bound;
}

static void choose_next_byte(uint64_t window)
{
    const uint64_t place = 1 + random_below(window);
    countdown.bytes_until_sample += rest_of_window + place;
    rest_of_window = window - place;
}

void record_exact_block(const void *block, size_t size, uint32_t stack)
{
    producer_alloc((uintptr_t)block, size, stack);
}

void sample_allocation(const void *block, size_t size)
{
    const uint64_t window = preload_settings.sample_bytes;
    if (preload_settings.allocations_rest)
        return; /* the block has taken the place of a sampled one */
    if (last_window != window) {
        last_window = window;
        countdown.bytes_until_sample = rest_of_window = 0;
        random_state = (uint64_t)clock_ns(CLOCK_MONOTONIC) ^ (uint64_t)gettid() << 40;
        choose_next_byte(window);
    }
    /* A block as large as a window needs no estimate. */
    uint64_t bytes = size;
    uint64_t objects = 1;
    if (size < window) {
        for (bytes = 0; size >= countdown.bytes_until_sample; bytes += window)
            choose_next_byte(window);
        countdown.bytes_until_sample -= size;
        if (bytes == 0)
            return;
        objects = (bytes + random_below(size)) / size;
    }
    const int saved_errno = errno;
    sample_record(0, (uintptr_t)block, bytes, objects, current_stack());
    errno = saved_errno;
}
