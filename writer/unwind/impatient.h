/* A stack for a call that, unlike malloc, may come while every other thread stands still, wherever
 * it was: a mapping, or a wait. */
#ifndef WRITER_UNWIND_IMPATIENT_H
#define WRITER_UNWIND_IMPATIENT_H

#include "writer/core/definitions.h"
#include "writer/core/recording.h"
#include "writer/unwind/unwind.h"

static inline uint32_t current_stack_unless_stuck(void)
{
    definitions_patience = PATIENCE_SHORT;
    const uint32_t stack = current_stack();
    const bool was_stuck = definitions_patience == PATIENCE_SPENT;
    definitions_patience = PATIENCE_ENDLESS;
    if (!was_stuck)
        return stack;
    if (stack != 0) /* else that is counted already */
        count_loss(LOSS_STACK_CUT, 1);
    return 0;
}

#endif
