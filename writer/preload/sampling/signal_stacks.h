/* Room for a sample. The kernel puts some kilobytes on the stack for each signal, which a
 * coroutine's or a fiber's may lack. So a thread without an alternate stack gets one of ours, which
 * the host is not shown. A thread with its own takes only the kernel's frame there. */
#ifndef WRITER_PRELOAD_SAMPLING_SIGNAL_STACKS_H
#define WRITER_PRELOAD_SAMPLING_SIGNAL_STACKS_H

#include "writer/core/common/system.h"

/* handler_entry() reads it. Both are 0 if there is none. */
extern THREAD_LOCAL struct signal_stack {
    uintptr_t start;
    uintptr_t end;
} own_signal_stack;

static inline bool signal_stack_holds(const void *address)
{
    return (uintptr_t)address >= own_signal_stack.start &&
           (uintptr_t)address < own_signal_stack.end;
}

/* For the calling thread. False if a sample would have no room. */
bool signal_stack_open(void);
void signal_stack_close(void);

/* Whether an alternate stack of the host's can take the kernel's frame at any time. */
bool signal_stack_suffices(const stack_t *stack);

/* Samples wait while some of the host's handlers run. This ends that, if one does not return. */
void signal_stack_leave_handlers(void);

/* Called before the host changes its alternate stack, with the new one. */
extern void (*signal_stack_changes)(const stack_t *stack);

#endif
