/* The C allocator. Each hook forwards to the program's own allocator and records the outermost
 * call only: a release before the real call, an acquisition after it. */
#include "writer/preload/preload.h"

#include "writer/preload/allocations.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

THREAD_LOCAL struct pending_new pending_new;

DECLARE_NEXT(malloc);
DECLARE_NEXT(calloc);
DECLARE_NEXT(aligned_alloc);
DECLARE_NEXT(memalign);
DECLARE_NEXT(valloc);
DECLARE_NEXT(pvalloc);
DECLARE_NEXT(posix_memalign);
DECLARE_NEXT(free);
DECLARE_NEXT(realloc);

static void record_allocation(const void *block, size_t size)
{
    if (pending_new.slack != 0 && size - pending_new.size <= pending_new.slack)
        size = pending_new.size;
    pending_new.recorded = block;
    record_block(block, size);
}

/* Hides the allocator's calls to itself until allocated() or the like. */
static bool enter(void)
{
    const bool seen = sees_allocations();
    if (seen)
        inside_writer = true;
    return seen;
}

static void *allocated(bool seen, void *block, size_t size)
{
    if (seen) {
        if (block != NULL)
            record_allocation(block, size);
        else
            pending_new.slack = 0; /* it is about to throw, or to call its handler */
        inside_writer = false;
    }
    return block;
}

/* dlsym copes with getting no memory, which is what it gets while it looks for the allocator. */
static void *no_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

#define ALLOCATE(function, bytes, ...)             \
    __typeof__(&(function)) next = NEXT(function); \
    if (next == NULL)                              \
        return no_memory();                        \
    const bool seen = enter();                     \
    return allocated(seen, next(__VA_ARGS__), bytes)

HOOK void *malloc(size_t size)
{
    ALLOCATE(malloc, size, size);
}

HOOK void *calloc(size_t count, size_t size)
{
    ALLOCATE(calloc, count * size, count, size);
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    ALLOCATE(aligned_alloc, size, alignment, size);
}

HOOK void *memalign(size_t alignment, size_t size)
{
    ALLOCATE(memalign, size, alignment, size);
}

HOOK void *valloc(size_t size)
{
    ALLOCATE(valloc, size, size);
}

HOOK void *pvalloc(size_t size)
{
    ALLOCATE(pvalloc, size, size);
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size)
{
    int (*next)(void **, size_t, size_t) = NEXT(posix_memalign);
    if (next == NULL)
        return ENOMEM;
    const bool seen = enter();
    const int error = next(block, alignment, size);
    allocated(seen, error == 0 ? *block : NULL, size);
    return error;
}

static __attribute__((noinline)) void record_free(void (*next)(void *), void *block)
{
    const bool seen = enter();
    if (seen)
        record_release(block);
    next(block);
    if (seen)
        inside_writer = false;
}

HOOK void free(void *block)
{
    void (*next)(void *) = NEXT(free);
    if (block == NULL || next == NULL)
        return;
    if (release_is_ignored(block))
        next(block);
    else
        record_free(next, block);
}

/* The release is stamped before the call, but recorded only once the call has worked. */
HOOK void *realloc(void *block, size_t size)
{
    void *(*next)(void *, size_t) = NEXT(realloc);
    if (next == NULL)
        return no_memory();
    const bool seen = enter();
    if (!seen || block == NULL)
        return allocated(seen, next(block, size), size);

    struct sampled_block sample;
    const bool is_sample = preload_settings.alloc_mode == ALLOC_SAMPLED;
    if (is_sample && !sample_take(0, (uintptr_t)block, &sample))
        return allocated(seen, next(block, size), size);
    if (producer.ring == NULL)
        producer_join();
    cycles_fence(); /* see producer_try_block() */
    const struct event release = {
        .tag = TAG_FREE, .stamp = stamp_now(producer.uses_cycles), .operands = {(uintptr_t)block}};
    void *moved = next(block, size);
    if (moved != NULL || size == 0)
        producer_emit(&release);
    else if (is_sample)
        sample_put_back(&sample);
    return allocated(seen, moved, size);
}

HOOK void *reallocarray(void *block, size_t count, size_t size)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? no_memory() : realloc(block, bytes);
}
