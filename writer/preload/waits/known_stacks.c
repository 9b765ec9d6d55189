#include "writer/preload/waits/known_stacks.h"

#include "format/buffer.h"
#include "writer/core/producer.h"
#include "writer/unwind/code_cache.h"
#include "writer/unwind/impatient.h"

#include <errno.h>

enum {
    KNOWN_STACKS = 32,
    MAX_RETURNS = 62,
    WALKS_BEFORE_KEEPING = 64, /* a short process is spared the pages */
};

struct known_stack {
    const void *place;
    uint32_t generation;
    uint32_t unloads;
    uint32_t stack;
    uint32_t count;
    struct stored_return returns[MAX_RETURNS];
};

static struct known_stack *known_by_lane[MAX_LANES];

/* Of the thread's lane in that generation. */
static THREAD_LOCAL struct known_stack *known_stacks;
static THREAD_LOCAL uint32_t known_generation;
static THREAD_LOCAL uint32_t walks;

/* Innermost first: each address that agrees shows that the next one's frame is there to read. */
static inline bool still_holds(const struct known_stack *known)
{
    const struct stored_return *end = known->returns + known->count;
    for (const struct stored_return *at = known->returns; at != end; at++) {
        if (*at->slot != at->address)
            return false;
    }
    return true;
}

static void find_known_stacks(void)
{
    const int saved_errno = errno;
    struct known_stack **kept = &known_by_lane[producer.lane - the_recording()->lanes];
    if (*kept == NULL)
        *kept = pages_map(KNOWN_STACKS * sizeof **kept);
    known_stacks = *kept;
    known_generation = *kept != NULL ? producer.generation : 0;
    errno = saved_errno;
}

static uint32_t walk_and_keep(const void *place, struct known_stack *known)
{
    const uint32_t unloads = atomic_load(&code_unloads);
    const uint32_t stack = current_stack_unless_stuck();
    if (known == NULL) {
        if (++walks % WALKS_BEFORE_KEEPING == 0 && producer.lane != NULL)
            find_known_stacks();
        return stack;
    }
    known->count = last_stack_returns(stack, place, known->returns, MAX_RETURNS);
    known->place = known->count > 0 ? place : NULL;
    known->generation = known_generation;
    known->unloads = unloads;
    known->stack = stack;
    return stack;
}

/* A signal handler's allocation would need the walker too. */
static __attribute__((noinline)) uint32_t walk_undisturbed(const void *place,
                                                           struct known_stack *known)
{
    sigset_t before;
    block_outside_signals(&before);
    inside_writer = true;
    const uint32_t stack = walk_and_keep(place, known);
    inside_writer = false;
    restore_signals(&before);
    return stack;
}

uint32_t stack_of_call(const void *place, const void *call)
{
    if (known_generation != producer.generation)
        return walk_undisturbed(place, NULL);
    struct known_stack *known =
        &known_stacks[code_hash((uintptr_t)place + (uintptr_t)call) % KNOWN_STACKS];
    const bool is_same = known->place == place && known->generation == known_generation &&
                         known->unloads == atomic_load(&code_unloads) && still_holds(known);
    return is_same ? known->stack : walk_undisturbed(place, known);
}
