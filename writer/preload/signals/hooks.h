/* The host's calls that set a signal's action or its alternate stack. It is shown neither our stack
 * nor our entries, but what it would have found without us. */
#ifndef WRITER_PRELOAD_SIGNALS_HOOKS_H
#define WRITER_PRELOAD_SIGNALS_HOOKS_H

#include "writer/core/common/system.h"

/* Samples wait while some of the host's handlers run. This ends that, if one does not return. */
void signals_leave_handlers(void);

/* Called before the host changes its alternate stack, with the new one, unless it is NULL. */
extern void (*signal_stack_changes)(const stack_t *stack);

/* The host's call of syscall() for rt_sigaction has succeeded. `before` may be NULL. */
void signals_follow_raw_action(int number, struct signal_action *before);

#endif
