/* A thread's last stack, most of which the next one shares. That a part of it still holds is known
 * from the words that stepping through it would depend on: the return addresses, and the frame
 * pointers that a rule uses. Comparing those needs no rules, and no load waits for another. */
#ifndef WRITER_UNWIND_LAST_STACK_H
#define WRITER_UNWIND_LAST_STACK_H

#include "writer/stacks/table.h"
#include "writer/unwind/near_sites.h"
#include "writer/unwind/step.h"

enum {
    MAX_WITNESSES = 2 * MAX_STACK_FRAMES,
    STEP_HINTS = 1024,
};

struct step {
    struct site site;
    uint64_t sp;
};

/* A word of the stack, as it was. A step that words cannot vouch for has one that never agrees. */
struct witness {
    const uint64_t *slot;
    uint64_t word;
};

struct kept_step {
    struct step step;
    uint32_t stack;     /* that ends here */
    uint32_t witness;   /* its first; those of the steps further out follow */
    uint64_t needed_fp; /* the witnesses hold for this frame pointer alone; 0: for any */
    uint64_t reach;     /* they lie below this, up to the first that never agrees */
};

/* Both arrays are filled from their ends, where the outermost step is. */
struct last_stack {
    uint32_t first;             /* the innermost step; MAX_STACK_FRAMES if there is none */
    uint16_t hints[STEP_HINTS]; /* by stack pointer: a step that had it */
    struct kept_step steps[MAX_STACK_FRAMES];
    struct witness witnesses[MAX_WITNESSES];
};

static inline uint32_t step_hint_slot(uint64_t sp)
{
    return sp / 16 % STEP_HINTS;
}

static inline bool last_stack_is_at(const struct last_stack *last, uint32_t index,
                                    const struct registers *at)
{
    return index < MAX_STACK_FRAMES && last->steps[index].step.site.pc == at->pc &&
           last->steps[index].step.sp == at->sp;
}

/* Steps out from step `from`, where the registers are, while the two stacks agree. Returns the
 * first step that differs, which is past the end if none does. Sets `*ended` if the stack ends
 * before that; the registers then mean nothing. */
uint32_t last_stack_retrace(const struct last_stack *last, uint32_t from, struct walk *walk,
                            struct registers *at, bool *ended);

/* Whether a step from `lowest` outwards has these registers, and which. It may miss one, and the
 * walk then finds a later one. */
static inline bool last_stack_find(const struct last_stack *last, uint32_t lowest,
                                   const struct registers *at, uint32_t *index)
{
    *index = last->hints[step_hint_slot(at->sp)];
    const struct step *step = &last->steps[*index].step;
    /* One branch for both, since each alone is harder to predict. */
    return ((step->site.pc ^ at->pc) | (step->sp ^ at->sp)) == 0 && *index >= lowest;
}

/* For any step. last_stack_push() has the commonest kind inline. */
void last_stack_find_witnesses(struct last_stack *last, uint32_t index);

/* Puts a step that was just taken in front of the others. */
static inline void last_stack_push(struct last_stack *last, const struct step *step, uint32_t stack)
{
    const uint32_t index = --last->first;
    struct kept_step *kept = &last->steps[index];
    const struct kept_step *outer = kept + 1;
    memcpy(&kept->step, step, sizeof *step);
    kept->stack = stack;
    last->hints[step_hint_slot(step->sp)] = (uint16_t)index;
    if (__builtin_expect(index + 1 == MAX_STACK_FRAMES || !step->site.rule.is_plain ||
                             outer->needed_fp != 0,
                         0)) {
        last_stack_find_witnesses(last, index);
        return;
    }
    const uint64_t *slot = (const uint64_t *)(outer->step.sp + (uint64_t)step->site.rule.return_at);
    const uint32_t witness = outer->witness - 1;
    kept->witness = witness;
    kept->needed_fp = 0;
    kept->reach = outer->reach;
    last->witnesses[witness] = (struct witness){slot, *slot};
}

#endif
