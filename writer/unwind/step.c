#include "writer/unwind/step.h"

#include "writer/core/common/system.h"
#include "writer/unwind/expression.h"

enum {
    RED_ZONE_BYTES = 128, /* an epilogue's rule may point at what it has popped */
    MAX_GENERATED_FRAME_BYTES = 64 << 10,
};

/* Nothing says that a stack pointer which is not our own points at memory. */
static void move_to_stack(struct walk *walk, uint64_t sp)
{
    if (!stack_memory_is_own(sp) && !is_readable((const void *)(sp & -sizeof sp))) {
        walk->memory = (struct stack_memory){UINT64_MAX, UINT64_MAX};
        return;
    }
    walk->memory = stack_memory_around(sp);
    const uint64_t below = (sp - RED_ZONE_BYTES) & -sizeof sp;
    if (below < walk->memory.start && is_readable((const void *)below))
        walk->memory.start = below;
}

struct registers step_into_context(struct walk *walk, const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
#ifdef __x86_64__
    const struct registers at = {
        (uint64_t)machine->gregs[REG_RIP] + 1, (uint64_t)machine->gregs[REG_RSP],
        (uint64_t)machine->gregs[REG_RBP], (uintptr_t)&machine->gregs[REG_RBX]};
#else
    const struct registers at = {machine->pc + 1, machine->sp, machine->regs[FP_REGISTER],
                                 (uintptr_t)&machine->regs[SPARE_REGISTER]};
    walk->link = machine->regs[30];
#endif
    move_to_stack(walk, at.sp);
    return at;
}

static struct registers out_of_handler(struct walk *walk, uint64_t sp)
{
    const ucontext_t *context = signal_context(sp);
#ifdef __x86_64__
    const uint64_t last = (uintptr_t)context + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);
#else
    const uint64_t last = (uintptr_t)context + offsetof(ucontext_t, uc_mcontext.pc);
#endif
    uint64_t pc = 0;
    return sp >= walk->memory.start && stack_memory_read(&walk->memory, last, &pc)
               ? step_into_context(walk, context)
               : (struct registers){0};
}

static struct registers by_frame_pointer(struct walk *walk, struct registers at)
{
    struct registers caller = {.sp = at.fp + 2 * sizeof at.fp};
    if (!walk->is_sample || at.fp - at.sp > MAX_GENERATED_FRAME_BYTES ||
        at.fp % sizeof at.fp != 0 || !stack_memory_read(&walk->memory, at.fp, &caller.fp) ||
        !stack_memory_read(&walk->memory, at.fp + sizeof at.fp, &caller.pc))
        return (struct registers){0};
    caller.pc = without_signature(caller.pc);
    return is_readable((const void *)caller.pc) ? caller : (struct registers){0};
}

/* The caller's stack may be another. */
static struct registers to_frame(struct walk *walk, struct registers at,
                                 const struct unwind_rule *rule, uint64_t caller_sp)
{
    if (caller_sp < walk->memory.start || caller_sp >= walk->memory.end)
        move_to_stack(walk, caller_sp);
    if ((rule->fp_at != 0 &&
         !read_any_word(&walk->memory, caller_sp + (uint64_t)rule->fp_at, &at.fp)) ||
        !read_any_word(&walk->memory, caller_sp + (uint64_t)rule->return_at, &at.pc))
        return (struct registers){0};
    return (struct registers){without_signature(at.pc), caller_sp, at.fp,
                              rule->spare_at != 0 ? caller_sp + (uint64_t)rule->spare_at
                                                  : at.spare_at};
}

static struct registers up_the_stack(struct stack_memory *memory, struct registers at,
                                     const struct unwind_rule *rule)
{
    const struct registers none = {0};
    const uint64_t base = rule->base == BASE_SP ? at.sp : at.fp;
    uint64_t caller_sp = base + (uint64_t)rule->offset;
    if (base - at.sp > MAX_FRAME_BYTES ||
        (rule->base == BASE_STORED_AT_FP && !stack_memory_read(memory, caller_sp, &caller_sp)) ||
        caller_sp - at.sp - 1 > MAX_FRAME_BYTES)
        return none;
    const uint64_t fp_at =
        rule->base == BASE_STORED_AT_FP ? at.fp : caller_sp + (uint64_t)rule->fp_at;
    if ((rule->fp_at != 0 && !stack_memory_read(memory, fp_at, &at.fp)) ||
        !stack_memory_read(memory, caller_sp + (uint64_t)rule->return_at, &at.pc))
        return none;
    return (struct registers){without_signature(at.pc), caller_sp, at.fp,
                              rule->spare_at != 0 ? caller_sp + (uint64_t)rule->spare_at
                                                  : at.spare_at};
}

static struct registers caller_of(struct walk *walk, struct registers at,
                                  const struct unwind_rule *rule)
{
    uint64_t value = 0;
    switch (rule->base) {
    case BASE_UNKNOWN:
        break;
    case BASE_SP:
    case BASE_FP:
    case BASE_STORED_AT_FP:
        return up_the_stack(&walk->memory, at, rule);
    case BASE_LEAF:
        at.pc = without_signature(walk->link);
        at.sp += (uint64_t)rule->offset;
        walk->link = 0;
        return at;
    case BASE_SPARE:
        if (read_any_word(&walk->memory, at.spare_at, &value))
            return to_frame(walk, at, rule, value + (uint64_t)rule->offset);
        break;
    case BASE_EXPRESSION:
        if (expression_value((const uint8_t *)(at.pc - 1 + (uint64_t)rule->offset), &at,
                             &walk->memory, &value))
            return to_frame(walk, at, rule, value);
        break;
    case BASE_SIGNAL:
        return out_of_handler(walk, at.sp);
    case BASE_GENERATED:
        return by_frame_pointer(walk, at);
    default:
        walk->is_whole = true;
    }
    return (struct registers){0};
}

void step_out_warily(struct walk *walk, struct registers *at, const struct unwind_rule *rule)
{
    *at = caller_of(walk, *at, rule);
}
