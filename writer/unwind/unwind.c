#include "writer/unwind/unwind.h"

#include "format/buffer.h"
#include "writer/core/producer.h"
#include "writer/stacks/table.h"
#include "writer/unwind/code_cache.h"
#include "writer/unwind/step.h"

#include <errno.h>
#include <sys/auxv.h>

enum {
    FRAMES_OF_A_DEEPER_STACK = 64,
};

struct step {
    uint64_t pc;
    uint64_t sp;
    struct unwind_rule rule;
    uint32_t frame;
    uint32_t stack; /* that ends here */
    bool is_ours;
};

/* The last stack, most of which the next one shares: following it needs no lookups. It is kept by
 * lane, since thread-local data comes out of a thread's own stack, which may be tiny. */
struct walker {
    uint32_t generation;
    uint32_t unloads;
    struct walk walk;
    uint32_t first; /* the innermost step; the outermost is the array's last */
    struct step last[MAX_STACK_FRAMES];

    /* The new stack's own part, innermost first. */
    struct step walked[MAX_STACK_FRAMES];
    uint32_t frames[MAX_STACK_FRAMES];
    uint32_t stacks[MAX_STACK_FRAMES];
};

/* A sample has a walker of its own, since it may interrupt the other. */
static struct walker *walkers[MAX_LANES][2];

/* Steps out along the last stack from its step `from`, while the two agree. Returns the first step
 * that differs, which is past the end if none does. Sets `*ended` if the stack ends before that. */
static uint32_t retrace(struct walker *walker, uint32_t from, struct registers *registers,
                        bool *ended)
{
    struct registers at = *registers;
    uint32_t index = from;
    bool goes_on = true;
    while (goes_on && index < MAX_STACK_FRAMES && walker->last[index].pc == at.pc &&
           walker->last[index].sp == at.sp)
        goes_on = step_out(&walker->walk, &at, &walker->last[index++].rule);
    *registers = at;
    *ended = !goes_on;
    return index;
}

/* Fills `walked`, and sets `*shared` to the step of the last stack that follows them. Returns their
 * number, or MAX_STACK_FRAMES if the stack is too deep. */
static uint32_t walk(struct walker *walker, struct registers at, uint32_t *shared)
{
    uint32_t count = 0;
    uint32_t old = walker->first;
    *shared = MAX_STACK_FRAMES;
    for (bool ended = false; !ended && count < MAX_STACK_FRAMES;) {
        while (old < MAX_STACK_FRAMES && walker->last[old].sp < at.sp)
            old++;
        const uint32_t end = retrace(walker, old, &at, &ended);
        if (end == MAX_STACK_FRAMES && ended && count <= old) {
            *shared = old;
            break;
        }
        if (end == old) {
            const struct code *code = code_at(at.pc);
            if (code == NULL)
                break;
            walker->walked[count++] =
                (struct step){at.pc, at.sp, code->rule, code->id, 0, code->is_ours};
            ended = !step_out(&walker->walk, &at, &code->rule);
        }
        for (; old < end && count < MAX_STACK_FRAMES; old++)
            walker->walked[count++] = walker->last[old];
    }
    return count;
}

static uint32_t list_frames(struct walker *walker, const struct step *steps, uint32_t count,
                            uint32_t listed)
{
    for (uint32_t i = 0; i < count; i++) {
        walker->frames[listed] = steps[i].frame;
        listed += !steps[i].is_ours;
    }
    return listed;
}

/* Puts the walked steps in front of the shared ones, each with the stack that ends at it. */
static void remember(struct walker *walker, uint32_t count, uint32_t shared, uint32_t frames,
                     uint32_t stack)
{
    walker->first = shared;
    while (count-- > 0) {
        struct step *step = &walker->last[--walker->first];
        *step = walker->walked[count];
        stack = step->stack = step->is_ours ? stack : walker->stacks[--frames];
    }
}

static uint32_t intern(struct walker *walker, uint32_t count, uint32_t shared)
{
    uint32_t caller = shared < MAX_STACK_FRAMES ? walker->last[shared].stack : 0;
    uint32_t frames = list_frames(walker, walker->walked, count, 0);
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
        return stack_of_innermost(walker->frames, list_frames(walker, &walker->last[shared],
                                                              MAX_STACK_FRAMES - shared, frames));
    if (!is_cut)
        remember(walker, count, shared, frames, caller);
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
        walker->first = MAX_STACK_FRAMES;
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
    if (walker == NULL || walker->first == MAX_STACK_FRAMES ||
        walker->last[walker->first].stack != stack)
        return 0;
    uint32_t count = 0;
    for (uint32_t i = walker->first; i + 1 < MAX_STACK_FRAMES; i++) {
        const uint64_t at = walker->last[i + 1].sp + (uint64_t)walker->last[i].rule.return_at;
        if (at < walker->walk.memory.start || at > walker->walk.memory.end - sizeof at ||
            count == capacity)
            return 0;
        const uint64_t *slot = (const uint64_t *)at;
        if (without_signature(*slot) != walker->last[i + 1].pc)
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
        const struct step *step =
            i < count ? &walker->walked[i] : &walker->last[shared + i - count];
        if (step->is_ours)
            return true;
        if (i == 0 && step->pc - vdso >= VDSO_BYTES)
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
