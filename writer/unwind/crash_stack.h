/* Walks for a thread that has crashed, perhaps inside another walk, and may have no lane. They
 * keep nothing between calls. The definitions must be seized. */
#ifndef WRITER_UNWIND_CRASH_STACK_H
#define WRITER_UNWIND_CRASH_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct code_place {
    uint64_t pc;
    uint64_t sp;
};

static inline struct code_place context_place(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
#ifdef __x86_64__
    return (struct code_place){(uint64_t)machine->gregs[REG_RIP],
                               (uint64_t)machine->gregs[REG_RSP]};
#else
    return (struct code_place){machine->pc, machine->sp};
#endif
}

/* For a context in the kernel's frame of a handler with SA_SIGINFO. */
const siginfo_t *context_info(const ucontext_t *context);

/* Fills in just what these walks read. */
void context_of_caller(ucontext_t *context);

/* The id of the interrupted code's stack, or 0. One that is too deep keeps both ends, with frame 0
 * between them. After a wild call, to where there is no code, it begins at the caller. */
uint32_t crash_stack(const ucontext_t *context, bool is_wild_call);

/* Of the signals whose handlers that code runs in, the first that `counts`. NULL if none does. */
const ucontext_t *outermost_signal(const ucontext_t *context, bool (*counts)(const ucontext_t *));

/* Whether the function that starts there is among the innermost few. */
bool was_called_by(const ucontext_t *context, uint64_t function);

#endif
