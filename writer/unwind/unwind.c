#include "writer/unwind/unwind.h"

#include "format/buffer.h"
#include "writer/core/producer.h"
#include "writer/stacks/table.h"
#include "writer/stacks/tree.h"
#include "writer/unwind/code_cache.h"
#include "writer/unwind/last_stack.h"

#include <errno.h>
#include <sys/auxv.h>

enum {
    FRAMES_OF_A_DEEPER_STACK = 64,
};

/* It is kept by lane, since thread-local data comes out of a thread's own stack, which may be tiny.
 */
struct walker {
    uint32_t generation;
    uint32_t unloads;
    struct walk walk;
    struct last_stack last;

    /* The new stack's own part, innermost first. */
    struct step walked[MAX_STACK_FRAMES];
    uint32_t frames[MAX_STACK_FRAMES];
    uint32_t stacks[MAX_STACK_FRAMES];

    struct near_sites near;
};

/* A sample has a walker of its own, since it may interrupt the other. */
static struct walker *walkers[MAX_LANES][2];

/* Fills `walked`, and sets `*shared` to the step of the last stack that follows them. Returns their
 * number, or MAX_STACK_FRAMES if the stack is too deep. */
static inline __attribute__((always_inline)) uint32_t walk(struct walker *walker,
                                                           struct registers at, uint32_t *shared)
{
    const struct last_stack *last = &walker->last;
    uint32_t count = 0;
    uint32_t old = last->first;
    *shared = MAX_STACK_FRAMES;
    while (count < MAX_STACK_FRAMES) {
        uint32_t found = 0;
        if (!last_stack_find(last, old, &at, &found)) {
            const struct site *site = site_at(&walker->near, at.pc);
            if (site == NULL)
                break;
            struct step *step = &walker->walked[count++];
            memcpy(&step->site, site, sizeof *site); /* gcc would assign it field by field */
            step->sp = at.sp;
            if (!step_out(&walker->walk, &at, &site->rule))
                break;
            continue;
        }
        old = found;
        if (count > 0)
            tree_expect_child(last->steps[old].stack, walker->walked[count - 1].site.frame);
        struct registers further = at; /* so that `at` can stay out of memory */
        bool ended = false;
        const uint32_t end = last_stack_retrace(last, old, &walker->walk, &further, &ended);
        if (end == MAX_STACK_FRAMES && ended && count <= old) {
            *shared = old;
            break;
        }
        for (; old < end && count < MAX_STACK_FRAMES; old++)
            walker->walked[count++] = last->steps[old].step;
        if (ended)
            break;
        at = further;
    }
    return count;
}

/* Counts outwards through the walked steps, and then the shared ones. */
static const struct step *step_at(const struct walker *walker, uint32_t count, uint32_t shared,
                                  uint32_t position)
{
    return position < count ? &walker->walked[position]
                            : &walker->last.steps[shared + position - count].step;
}

static inline uint32_t list_frames(struct walker *walker, uint32_t count, uint32_t shared,
                                   uint32_t steps)
{
    uint32_t listed = 0;
    for (uint32_t i = 0; i < steps; i++) {
        const struct step *step = step_at(walker, count, shared, i);
        walker->frames[listed] = step->site.frame;
        listed += !step->site.is_ours;
    }
    return listed;
}

/* Gives the stack of the walked steps, and keeps them. */
static __attribute__((noinline)) uint32_t intern_rest(struct walker *walker, uint32_t count,
                                                      uint32_t shared)
{
    uint32_t caller = shared < MAX_STACK_FRAMES ? walker->last.steps[shared].stack : 0;
    uint32_t frames = list_frames(walker, count, shared, count);
    /* A stack that is too deep keeps its innermost frames, under frame 0 for the rest. */
    const bool is_cut = count == MAX_STACK_FRAMES && frames > FRAMES_OF_A_DEEPER_STACK &&
                        shared == MAX_STACK_FRAMES;
    if (is_cut) {
        frames = FRAMES_OF_A_DEEPER_STACK + 1;
        walker->frames[frames - 1] = 0;
    }
    if (!is_cut && shared == MAX_STACK_FRAMES && walker->walk.is_sample && !walker->walk.is_whole)
        caller = stack_extend(0, &(uint32_t){0}, 1, NULL);
    const uint32_t stack = stack_extend(caller, walker->frames, frames, walker->stacks);
    if (stack == 0 && frames > 0)
        return stack_of_innermost(
            walker->frames, list_frames(walker, count, shared, count + MAX_STACK_FRAMES - shared));
    if (is_cut)
        return stack;
    walker->last.first = shared;
    while (count-- > 0) {
        caller = walker->walked[count].site.is_ours ? caller : walker->stacks[--frames];
        last_stack_push(&walker->last, &walker->walked[count], caller);
    }
    return stack;
}

/* The same in one pass, as far as the tree has the steps already. */
static inline __attribute__((always_inline)) uint32_t intern(struct walker *walker, uint32_t count,
                                                             uint32_t shared)
{
    const struct tree_nodes *nodes = atomic_load(&tree_nodes);
    const struct tree_branches *branches = atomic_load(&tree_branches);
    if (shared == MAX_STACK_FRAMES || nodes == NULL || branches == NULL)
        return intern_rest(walker, count, shared);
    struct last_stack *last = &walker->last;
    uint32_t stack = last->steps[shared].stack;
    for (last->first = shared; count > 0; count--) {
        const struct step *step = &walker->walked[count - 1];
        if (!step->site.is_ours &&
            (stack = tree_child(nodes, branches, stack, step->site.frame)) == 0)
            return intern_rest(walker, count, last->first);
        last_stack_push(last, step, stack);
    }
    return stack;
}

static inline struct walker *own_walker(bool is_sample)
{
    if (producer.lane == NULL)
        return NULL;
    struct walker **kept = &walkers[producer.lane - the_recording()->lanes][is_sample];
    if (*kept == NULL)
        *kept = pages_map(sizeof **kept);
    struct walker *walker = *kept;
    const uint32_t unloads = atomic_load(&code_unloads);
    if (walker != NULL &&
        (walker->generation != producer.generation || walker->unloads != unloads)) {
        walker->generation = producer.generation;
        walker->unloads = unloads;
        walker->last.first = MAX_STACK_FRAMES;
        near_sites_forget(&walker->near);
    }
    return walker;
}

__attribute__((noinline)) uint32_t current_stack(void)
{
    const int saved_errno = errno;
    const struct registers caller = CALLER_REGISTERS();
    if (producer.lane == NULL || producer.generation != current_generation())
        producer_join();
    struct walker *walker = own_walker(false);
    uint32_t stack = 0;
    if (walker != NULL) {
        near_sites_count_walk(&walker->near);
        walker->walk.memory = stack_memory_around(caller.sp);
        uint32_t shared = 0;
        const uint32_t count = walk(walker, caller, &shared);
        stack = intern(walker, count, shared);
    }
    errno = saved_errno;
    return stack;
}

uint32_t last_stack_returns(uint32_t stack, const void *lowest, struct stored_return *returns,
                            uint32_t capacity)
{
    const struct walker *walker = stack != 0 ? own_walker(false) : NULL;
    if (walker == NULL || walker->last.first == MAX_STACK_FRAMES ||
        walker->last.steps[walker->last.first].stack != stack)
        return 0;
    const struct kept_step *steps = walker->last.steps;
    uint32_t count = 0;
    for (uint32_t i = walker->last.first; i + 1 < MAX_STACK_FRAMES; i++) {
        const uint64_t at = steps[i + 1].step.sp + (uint64_t)steps[i].step.site.rule.return_at;
        if (at < walker->walk.memory.start || at > walker->walk.memory.end - sizeof at ||
            count == capacity)
            return 0;
        const uint64_t *slot = (const uint64_t *)at;
        if (without_signature(*slot) != steps[i + 1].step.site.pc)
            return 0;
        if (at > (uintptr_t)lowest)
            returns[count++] = (struct stored_return){slot, *slot};
    }
    return count;
}

/* The C library works for the host when a hook calls it, except that only we ask it the time. */
static bool is_recorder(const struct walker *walker, uint32_t count, uint32_t shared)
{
    enum {
        CLOCK_FRAMES = 4,
        VDSO_BYTES = 16 << 10
    };
    const uint64_t vdso = getauxval(AT_SYSINFO_EHDR);
    for (uint32_t i = 0; i < CLOCK_FRAMES && (i < count || shared + i - count < MAX_STACK_FRAMES);
         i++) {
        const struct step *step = step_at(walker, count, shared, i);
        if (step->site.is_ours)
            return true;
        if (i == 0 && step->site.pc - vdso >= VDSO_BYTES)
            break;
    }
    return false;
}

uint32_t interrupted_stack(const ucontext_t *context)
{
    struct walker *walker = own_walker(true);
    if (walker == NULL)
        return 0;
    walker->walk.is_sample = true;
    walker->walk.is_whole = false;
    const struct registers at = step_into_context(&walker->walk, context);
    const struct code *innermost = code_at(at.pc);
    if (innermost != NULL && innermost->is_ours)
        return RECORDER_STACK;
    uint32_t shared = 0;
    const uint32_t count = walk(walker, at, &shared);
    return is_recorder(walker, count, shared) ? RECORDER_STACK : intern(walker, count, shared);
}
