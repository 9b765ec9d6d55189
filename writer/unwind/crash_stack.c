#include "writer/unwind/crash_stack.h"

#include "writer/core/common/system.h"
#include "writer/stacks/table.h"
#include "writer/unwind/step.h"

enum {
    INNERMOST_FRAMES = 192,
    OUTERMOST_FRAMES = 64,
    MAX_STEPS = 1 << 22,
    NEAR_FRAMES = 6,
    SMALLEST_PAGE = 4096,
};

struct trail {
    struct walk walk;
    struct registers at;
    uint32_t steps;
    bool has_ended;
};

/* After an overflow, the stack pointer is up to one frame beneath the stack. */
static void find_stack_above(struct trail *trail)
{
    const uint64_t first = trail->at.sp & -(uint64_t)SMALLEST_PAGE;
    for (uint64_t page = first; page - first < MAX_FRAME_BYTES; page += SMALLEST_PAGE) {
        if (is_readable((const void *)page)) {
            trail->walk.memory = stack_memory_around(page);
            return;
        }
    }
}

static struct trail trail_from(const ucontext_t *context)
{
    struct trail trail = {.walk.is_sample = true};
    trail.at = step_into_context(&trail.walk, context);
    if (trail.walk.memory.start == UINT64_MAX)
        find_stack_above(&trail);
    return trail;
}

/* The code of the present frame, whose registers go to `frame`; then steps out. NULL at the end. */
static const struct code *next_frame(struct trail *trail, struct registers *frame)
{
    const struct code *code =
        trail->has_ended || trail->steps++ == MAX_STEPS ? NULL : code_at(trail->at.pc);
    *frame = trail->at;
    trail->has_ended = code == NULL || !step_out(&trail->walk, &trail->at, &code->rule);
    return code;
}

static void undo_call(struct trail *trail)
{
#ifdef __x86_64__
    const struct unwind_rule rule = {.base = BASE_SP, .offset = 8, .return_at = -8};
#else
    const struct unwind_rule rule = {.base = BASE_LEAF};
#endif
    struct registers caller = trail->at;
    if (step_out(&trail->walk, &caller, &rule) && is_readable((const void *)caller.pc))
        trail->at = caller;
}

uint32_t crash_stack(const ucontext_t *context, bool is_wild_call)
{
    uint32_t frames[INNERMOST_FRAMES + OUTERMOST_FRAMES + 2];
    uint32_t outermost[OUTERMOST_FRAMES]; /* a ring */
    uint32_t count = 0;
    uint32_t further = 0;
    struct trail trail = trail_from(context);
    if (is_wild_call)
        undo_call(&trail);
    struct registers frame;
    for (const struct code *code; (code = next_frame(&trail, &frame)) != NULL;) {
        if (code->is_ours)
            continue;
        if (count < INNERMOST_FRAMES)
            frames[count++] = code->id;
        else
            outermost[further++ % OUTERMOST_FRAMES] = code->id;
    }
    const uint32_t skipped = further > OUTERMOST_FRAMES ? further - OUTERMOST_FRAMES : 0;
    if (skipped > 0)
        frames[count++] = 0;
    for (uint32_t i = skipped; i < further; i++)
        frames[count++] = outermost[i % OUTERMOST_FRAMES];
    if (count == 0)
        return 0;
    if (!trail.walk.is_whole)
        frames[count++] = 0;
    const uint32_t stack = stack_extend(0, frames, count, NULL);
    return stack != 0 ? stack : stack_of_innermost(frames, count);
}

const ucontext_t *outermost_signal(const ucontext_t *context, bool (*counts)(const ucontext_t *))
{
    const ucontext_t *found = NULL;
    struct trail trail = trail_from(context);
    struct registers frame;
    for (const struct code *code; (code = next_frame(&trail, &frame)) != NULL;) {
        /* The step has read the context, unless there is no pc. */
        if (code->rule.base == BASE_SIGNAL && trail.at.pc != 0 && counts(signal_context(frame.sp)))
            found = signal_context(frame.sp);
    }
    return found;
}

bool was_called_by(const ucontext_t *context, uint64_t function)
{
    struct trail trail = trail_from(context);
    struct registers frame;
    for (const struct code *code;
         trail.steps < NEAR_FRAMES && (code = next_frame(&trail, &frame)) != NULL;) {
        if (frame.pc - code->into_function == function)
            return true;
    }
    return false;
}

const siginfo_t *context_info(const ucontext_t *context)
{
#ifdef __x86_64__
    /* The kernel's context ends with a mask of one word. */
    return (const siginfo_t *)((const uint64_t *)&context->uc_sigmask + 1);
#else
    return (const siginfo_t *)context - 1;
#endif
}

__attribute__((noinline)) void context_of_caller(ucontext_t *context)
{
    const struct registers caller = CALLER_REGISTERS();
    mcontext_t *machine = &context->uc_mcontext;
#ifdef __x86_64__
    machine->gregs[REG_RIP] = (greg_t)caller.pc - 1;
    machine->gregs[REG_RSP] = (greg_t)caller.sp;
    machine->gregs[REG_RBP] = (greg_t)caller.fp;
    machine->gregs[REG_RBX] = 0;
#else
    machine->pc = caller.pc - 1;
    machine->sp = caller.sp;
    machine->regs[FP_REGISTER] = caller.fp;
    machine->regs[SPARE_REGISTER] = machine->regs[30] = 0;
#endif
}
