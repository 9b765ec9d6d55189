#include "writer/preload/allocators/thunks.h"

#include "writer/core/notices.h"

struct thunk_target thunk_targets[THUNK_COUNT];

static __attribute__((noinline)) void *record_call(CALL_PARAMETERS,
                                                   const struct thunk_target *target)
{
    static atomic_flag is_told = ATOMIC_FLAG_INIT;
    /* The commonest shapes are spelled out, since a constant one is much quicker. */
    const struct call_shape plain_new = {.kind = CALL_NEW, .size = 1};
    const struct call_shape plain_malloc = {.kind = CALL_ALLOCATES, .size = 1};
    if (memcmp(&target->shape, &plain_new, sizeof plain_new) == 0)
        return call_allocator(plain_new, target->function, CALL_ARGUMENTS);
    if (memcmp(&target->shape, &plain_malloc, sizeof plain_malloc) == 0)
        return call_allocator(plain_malloc, target->function, CALL_ARGUMENTS);
    if (target->shape.kind != CALL_RELEASES_UNSEEN)
        return call_allocator(target->shape, target->function, CALL_ARGUMENTS);
    if (sees_allocations() && !atomic_flag_test_and_set(&is_told))
        notices_tell(NOTICE_ALLOCATOR_UNSEEN, NULL, 0, 0);
    return target->function(CALL_ARGUMENTS);
}

static __attribute__((noinline)) void *call_target(CALL_PARAMETERS,
                                                   const struct thunk_target *target)
{
    /* Such an operator is charged what it takes. Only a size that is 0, or gets aligned, is rounded
     * up by the usual ones, and has to be told to malloc's hook. */
    if (target->shape.kind == CALL_NEW_OVER_MALLOC && target->shape.alignment == 0 && a != 0) {
        pending_new.slack = 0; /* in case the last one threw */
        return target->function(CALL_ARGUMENTS);
    }
    if (target->shape.kind == CALL_RELEASES && release_needs_no_record((const void *)a))
        return target->function(CALL_ARGUMENTS);
    return record_call(CALL_ARGUMENTS, target);
}

/* Each number is spelled as four digits in base 4. */
#define EACH_4(DO, i, j, k) DO(i, j, k, 0) DO(i, j, k, 1) DO(i, j, k, 2) DO(i, j, k, 3)
#define EACH_16(DO, i, j) \
    EACH_4(DO, i, j, 0) EACH_4(DO, i, j, 1) EACH_4(DO, i, j, 2) EACH_4(DO, i, j, 3)
#define EACH_64(DO, i) EACH_16(DO, i, 0) EACH_16(DO, i, 1) EACH_16(DO, i, 2) EACH_16(DO, i, 3)
#define EACH_THUNK(DO) EACH_64(DO, 0) EACH_64(DO, 1) EACH_64(DO, 2) EACH_64(DO, 3)
#define NUMBER(i, j, k, l) ((i) << 6 | (j) << 4 | (k) << 2 | (l))

#define DEFINE(i, j, k, l)                                                      \
    static void *thunk_##i##j##k##l(CALL_PARAMETERS)                            \
    {                                                                           \
        return call_target(CALL_ARGUMENTS, &thunk_targets[NUMBER(i, j, k, l)]); \
    }

EACH_THUNK(DEFINE)

#define CASE(i, j, k, l)     \
    case NUMBER(i, j, k, l): \
        return (uintptr_t)thunk_##i##j##k##l;

/* Not a table, which every process would have to relocate. */
uintptr_t thunk_address(unsigned number)
{
    switch (number) {
        EACH_THUNK(CASE)
    default:
        return 0;
    }
}
