/* The calling thread's stack, without frame pointers. */
#ifndef WRITER_UNWIND_UNWIND_H
#define WRITER_UNWIND_UNWIND_H

#include <stdint.h>
#include <ucontext.h>

/* Its id in this recording, without the preload library's own frames; 0 if there is none. */
uint32_t current_stack(void);

struct stored_return {
    const volatile uint64_t *slot;
    uint64_t address;
};

/* Where the return addresses of `stack`, which current_stack() has just given, lie above `lowest`,
 * innermost first. Returns their number; 0 if they do not fit, or are on more than one stack. */
uint32_t last_stack_returns(uint32_t stack, const void *lowest, struct stored_return *returns,
                            uint32_t capacity);

#define RECORDER_STACK UINT32_MAX

/* The same in a signal handler, for the code that it interrupted, which may be current_stack(). The
 * thread has a lane. A stack that is cut short begins with frame 0. RECORDER_STACK if the code is
 * the preload library's. Changes errno. */
uint32_t interrupted_stack(const ucontext_t *context);

#endif
