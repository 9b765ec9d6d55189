/* The C allocator's functions. Every C library has them, so exporting them changes nothing that a
 * program can find or bind to. All other allocator functions are left to wrapping.c. */
#include "writer/preload/allocators/call.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

DECLARE_NEXT(malloc);
DECLARE_NEXT(calloc);
DECLARE_NEXT(aligned_alloc);
DECLARE_NEXT(memalign);
DECLARE_NEXT(valloc);
DECLARE_NEXT(pvalloc);
DECLARE_NEXT(posix_memalign);
DECLARE_NEXT(free);
DECLARE_NEXT(realloc);

#define FORWARD(function, a, b, c, ...)                                                \
    call_allocator((struct call_shape){__VA_ARGS__},                                   \
                   (allocator_function *)next_definition(&next_##function, #function), \
                   (uintptr_t)(a), b, c, 0, 0)

/* The two commonest calls are one jump while allocations are off. Relaxed, as in
 * next_definition(). */
#define KNOWN_NEXT(function) \
    ((__typeof__(&(function)))atomic_load_explicit(&next_##function, memory_order_relaxed))

static __attribute__((noinline)) void *record_malloc(size_t size)
{
    return FORWARD(malloc, size, 0, 0, .size = 1);
}

static __attribute__((noinline, cold)) void *take_back_count(void)
{
    producer.allocated -= countdown.last_size;
    countdown.bytes_until_sample += countdown.last_size;
    return NULL;
}

/* Nearly every call, when sampling, is only counted. A thread that has yet to choose its first byte
 * has no bytes until it. */
static __attribute__((noinline)) void *count_malloc(size_t size, __typeof__(&malloc) next)
{
    const uint64_t until_sample = countdown.bytes_until_sample;
    if (UNCOMMON(size >= until_sample) || UNCOMMON(pending_new.slack != 0) ||
        UNCOMMON(inside_writer))
        return record_malloc(size);
    inside_writer = true;
    countdown.bytes_until_sample = until_sample - size;
    countdown.last_size = size; /* cheaper than a register that outlasts the call */
    producer.allocated += size;
    void *block = next(size);
    inside_writer = false;
    pending_new.recorded = block; /* an operator new further out must not count it again */
    return block != NULL ? block : take_back_count();
}

HOOK void *malloc(size_t size)
{
    __typeof__(&malloc) next = KNOWN_NEXT(malloc);
    if (__builtin_expect(size < preload_settings.unsampled_below && next != NULL, 1))
        return count_malloc(size, next);
    const bool is_off = preload_settings.alloc_mode == ALLOC_OFF ||
                        (preload_settings.allocations_rest && !tuning_has_changed());
    return is_off && next != NULL ? next(size) : record_malloc(size);
}

HOOK void *calloc(size_t count, size_t size)
{
    return FORWARD(calloc, count, size, 0, .count = 1, .size = 2);
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    return FORWARD(aligned_alloc, alignment, size, 0, .size = 2);
}

HOOK void *memalign(size_t alignment, size_t size)
{
    return FORWARD(memalign, alignment, size, 0, .size = 2);
}

HOOK void *valloc(size_t size)
{
    return FORWARD(valloc, size, 0, 0, .size = 1);
}

HOOK void *pvalloc(size_t size)
{
    return FORWARD(pvalloc, size, 0, 0, .size = 1);
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size)
{
    return (int)(intptr_t)FORWARD(posix_memalign, block, alignment, size,
                                  .kind = CALL_ALLOCATES_INTO, .size = 3);
}

static __attribute__((noinline)) void record_free(void *block)
{
    if (block == NULL)
        NEXT(free)(block);
    else
        FORWARD(free, block, 0, 0, .kind = CALL_RELEASES, .block = 1);
}

HOOK void free(void *block)
{
    __typeof__(&free) next = KNOWN_NEXT(free);
    if (next != NULL &&
        (release_needs_no_record(block) || preload_settings.alloc_mode == ALLOC_OFF))
        next(block);
    else
        record_free(block);
}

HOOK void *realloc(void *block, size_t size)
{
    return FORWARD(realloc, block, size, 0, .kind = CALL_MOVES, .block = 1, .size = 2);
}

HOOK void *reallocarray(void *block, size_t count, size_t size)
{
    size_t bytes = 0;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return realloc(block, bytes);
    errno = ENOMEM;
    return NULL;
}
