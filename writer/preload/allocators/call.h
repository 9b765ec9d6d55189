/* One call of any allocator function: it is forwarded, and only the outermost is recorded, a
 * release before the real call and an acquisition after it. All is inline, so that a hook whose
 * shape is a constant keeps only its own case. */
#ifndef WRITER_PRELOAD_ALLOCATORS_CALL_H
#define WRITER_PRELOAD_ALLOCATORS_CALL_H

#include "writer/preload/allocators/allocations.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum call_kind {
    CALL_ALLOCATES,
    CALL_ALLOCATES_INTO, /* its first argument, and returns an error number */
    CALL_COPIES_TEXT,
    CALL_RELEASES,
    CALL_MOVES,
    CALL_MOVES_OR_RELEASES, /* even if it fails */
    CALL_RESIZES,           /* in place, and returns the size that the block now has */
    CALL_NEW,
    CALL_NEW_OVER_MALLOC,
    CALL_RELEASES_UNSEEN,
};

/* Which arguments are which, counted from 1; 0 for none. */
struct call_shape {
    uint8_t kind;
    uint8_t block;
    uint8_t size;
    uint8_t count;
    uint8_t alignment; /* of an operator new */
};

/* All are passed in registers, so a function ignores those that it lacks. */
#define CALL_PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e
#define CALL_ARGUMENTS a, b, c, d, e
typedef void *allocator_function(CALL_PARAMETERS);

/* An operator new may take its block from malloc, or may not, and may throw. So it does not hide
 * the calls beneath it: it tells them the size that was asked for, and records the block itself
 * only if they did not. */
struct pending_new {
    size_t size;
    size_t slack; /* how much more than `size` the block may have been rounded up to; 0: no new */
    const void *recorded;
};

extern THREAD_LOCAL struct pending_new pending_new;

/* The release of a block that moves is stamped before the call, but recorded only once the call
 * has worked. */
struct pending_release {
    bool is_wanted;
    struct sampled_block sample;
    struct event event;
};

void release_prepare(struct pending_release *release, uintptr_t block);
void release_settle(const struct pending_release *release, bool has_happened);

ALWAYS_INLINE uintptr_t call_argument(unsigned position, CALL_PARAMETERS)
{
    const uintptr_t arguments[] = {0, CALL_ARGUMENTS};
    return arguments[position];
}

ALWAYS_INLINE size_t call_bytes(struct call_shape shape, CALL_PARAMETERS)
{
    const size_t count = shape.count != 0 ? call_argument(shape.count, CALL_ARGUMENTS) : 1;
    size_t bytes = 0;
    return __builtin_mul_overflow(count, call_argument(shape.size, CALL_ARGUMENTS), &bytes)
               ? SIZE_MAX
               : bytes;
}

ALWAYS_INLINE void record_outcome(const void *block, size_t size)
{
    if (block == NULL) {
        pending_new.slack = 0; /* it is about to throw, or to call its handler */
        return;
    }
    if (pending_new.slack != 0 && size - pending_new.size <= pending_new.slack)
        size = pending_new.size;
    pending_new.recorded = block;
    record_block(block, size);
}

ALWAYS_INLINE void *call_new(struct call_shape shape, allocator_function *next, CALL_PARAMETERS)
{
    const size_t size = call_bytes(shape, CALL_ARGUMENTS);
    const size_t slack = shape.alignment != 0 ? call_argument(shape.alignment, CALL_ARGUMENTS) : 1;
    pending_new = (struct pending_new){.size = size, .slack = slack};
    void *block = next(CALL_ARGUMENTS);
    pending_new.slack = 0;
    if (shape.kind == CALL_NEW && block != NULL && block != pending_new.recorded) {
        inside_writer = true;
        record_outcome(block, size);
        inside_writer = false;
    }
    return block;
}

ALWAYS_INLINE void *call_moving(struct call_shape shape, allocator_function *next, CALL_PARAMETERS)
{
    const uintptr_t block = call_argument(shape.block, CALL_ARGUMENTS);
    const size_t size = call_bytes(shape, CALL_ARGUMENTS);
    struct pending_release release;
    release_prepare(&release, block);
    void *result = next(CALL_ARGUMENTS);
    const void *moved = result;
    if (shape.kind == CALL_RESIZES)
        moved = (size_t)result >= size ? (const void *)block : NULL;
    release_settle(&release, moved != NULL || size == 0 || shape.kind == CALL_MOVES_OR_RELEASES);
    record_outcome(moved, size);
    return result;
}

ALWAYS_INLINE void *call_hidden(struct call_shape shape, allocator_function *next, CALL_PARAMETERS)
{
    if (shape.kind == CALL_RELEASES) {
        record_release((const void *)call_argument(shape.block, CALL_ARGUMENTS));
        return next(CALL_ARGUMENTS);
    }
    if (shape.block != 0)
        return call_moving(shape, next, CALL_ARGUMENTS);
    void *result = next(CALL_ARGUMENTS);
    const size_t size = call_bytes(shape, CALL_ARGUMENTS);
    if (shape.kind == CALL_ALLOCATES_INTO)
        record_outcome((int)(intptr_t)result == 0 ? *(void **)a : NULL, size);
    else if (shape.kind == CALL_COPIES_TEXT)
        record_outcome(result, result != NULL ? strlen(result) + 1 : 0);
    else
        record_outcome(result, size);
    return result;
}

/* What is not recorded is a tail call, so that a sanitizer sees the program as its caller. */
ALWAYS_INLINE void *call_allocator(struct call_shape shape, allocator_function *next,
                                   CALL_PARAMETERS)
{
    if (!sees_allocations() && !(shape.block != 0 && may_release_sample_at_rest(call_argument(
                                                         shape.block, CALL_ARGUMENTS))))
        return next(CALL_ARGUMENTS);
    if (shape.kind == CALL_NEW || shape.kind == CALL_NEW_OVER_MALLOC)
        return call_new(shape, next, CALL_ARGUMENTS);
    inside_writer = true;
    void *result = call_hidden(shape, next, CALL_ARGUMENTS);
    inside_writer = false;
    return result;
}

/* To be asked before call_allocator(), which is best kept out of line for a release. */
ALWAYS_INLINE bool release_needs_no_record(const void *block)
{
    return release_is_ignored(block) || block == NULL;
}

#endif
