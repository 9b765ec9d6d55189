#include "writer/unwind/last_stack.h"

static const uint64_t zero;

/* In order: each word that agrees shows that the next one's frame is there to read. */
static uint32_t first_dissenter(const struct last_stack *last, uint32_t from)
{
    const struct witness *witness = &last->witnesses[from];
#pragma GCC unroll 4
    while (*witness->slot == witness->word)
        witness++;
    return (uint32_t)(witness - last->witnesses);
}

/* Takes the registers from step `index` to the step that has that witness, and returns it. */
static uint32_t skip_to(const struct last_stack *last, uint32_t index, uint32_t witness,
                        struct registers *at)
{
    for (; index + 1 < MAX_STACK_FRAMES && last->steps[index + 1].witness <= witness; index++) {
        const struct unwind_rule *rule = &last->steps[index].step.site.rule;
        at->pc = last->steps[index + 1].step.site.pc;
        at->sp = last->steps[index + 1].step.sp;
        if (rule->fp_at != 0)
            at->fp = *(const uint64_t *)(at->sp + (uint64_t)rule->fp_at);
        if (rule->spare_at != 0)
            at->spare_at = at->sp + (uint64_t)rule->spare_at;
    }
    return index;
}

uint32_t last_stack_retrace(const struct last_stack *last, uint32_t from, struct walk *walk,
                            struct registers *at, bool *ended)
{
    uint32_t index = from;
    do {
        const struct kept_step *kept = &last->steps[index];
        if ((kept->needed_fp == 0 || kept->needed_fp == at->fp) && at->sp >= walk->memory.start &&
            kept->reach <= walk->memory.end) {
            const uint32_t witness = first_dissenter(last, kept->witness);
            if (witness == MAX_WITNESSES - 1 &&
                last->steps[MAX_STACK_FRAMES - 1].step.site.rule.base == BASE_OUTERMOST) {
                *ended = walk->is_whole = true;
                return MAX_STACK_FRAMES;
            }
            index = skip_to(last, index, witness, at);
        }
        *ended = !step_out(walk, at, &last->steps[index++].step.site.rule);
    } while (!*ended && last_stack_is_at(last, index, at));
    return index;
}

/* Whether the step reads nothing but its own frame, and the frame pointer. */
static bool stays_in_frame(const struct step *step, uint64_t caller_sp)
{
    return step->site.rule.is_plain ||
           (step->site.rule.base == BASE_FP &&
            rule_reads_within(&step->site.rule, (int64_t)(caller_sp - step->sp)));
}

void last_stack_find_witnesses(struct last_stack *last, uint32_t index)
{
    struct kept_step *kept = &last->steps[index];
    const struct kept_step *outer = kept + 1;
    const struct unwind_rule *rule = &kept->step.site.rule;
    const bool has_outer = outer < last->steps + MAX_STACK_FRAMES;
    uint32_t witness = has_outer ? outer->witness : MAX_WITNESSES;
    if (!has_outer || !stays_in_frame(&kept->step, outer->step.sp)) {
        last->witnesses[--witness] = (struct witness){&zero, 1};
        kept->needed_fp = 0;
        kept->reach = kept->step.sp;
        kept->witness = witness;
        return;
    }
    const uint64_t caller_sp = outer->step.sp;
    uint64_t needed_fp = outer->needed_fp;
    if (needed_fp != 0 && rule->fp_at != 0) {
        last->witnesses[--witness] =
            (struct witness){(const uint64_t *)(caller_sp + (uint64_t)rule->fp_at), needed_fp};
        needed_fp = 0;
    }
    const uint64_t *slot = (const uint64_t *)(caller_sp + (uint64_t)rule->return_at);
    last->witnesses[--witness] = (struct witness){slot, *slot}; /* with its signature */
    kept->needed_fp = rule->base == BASE_FP ? caller_sp - (uint64_t)rule->offset : needed_fp;
    kept->reach = outer->reach;
    kept->witness = witness;
}
