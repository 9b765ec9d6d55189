/* Takes a signal from the alternate stack to the interrupted one, where the kernel would have put
 * it for a handler without SA_ONSTACK. Every signal is blocked meanwhile. */
#ifndef WRITER_LIBRARY_CRASHES_FRAME_MOVE_H
#define WRITER_LIBRARY_CRASHES_FRAME_MOVE_H

#include "writer/library/crashes/signal_stack.h"

#include <stddef.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define CAN_MOVE_FRAMES true
#else
#define CAN_MOVE_FRAMES false
#endif

/* Copies the kernel's frame, unless it is there already. False if that stack has no room. */
bool frame_move(const ucontext_t *context, ptrdiff_t *distance);

/* Sets the mask and enters the handler as the kernel does, so it returns to the kernel. Only for
 * the very function that the kernel has entered, which keeps a shadow stack in step. */
static inline __attribute__((always_inline, noreturn)) void
frame_enter(signal_handler *handler, int number, void *info, void *context, uint64_t mask)
{
#ifdef __x86_64__
    register signal_handler *kept_handler __asm__("r12") = handler;
    register long kept_number __asm__("r13") = number;
    register void *kept_info __asm__("r14") = info;
    register void *kept_context __asm__("r15") = context;
    register long mask_size __asm__("r10") = sizeof mask;
    __asm__ volatile("lea -8(%%r15), %%rsp\n"
                     "syscall\n"
                     "mov %%r13, %%rdi\n"
                     "mov %%r14, %%rsi\n"
                     "mov %%r15, %%rdx\n"
                     "jmp *%%r12\n"
                     :
                     : "a"(SYS_rt_sigprocmask), "D"(SIG_SETMASK), "S"(&mask), "d"(0),
                       "r"(mask_size), "r"(kept_handler), "r"(kept_number), "r"(kept_info),
                       "r"(kept_context)
                     : "memory");
#else
    (void)handler, (void)number, (void)info, (void)context, (void)mask;
#endif
    __builtin_unreachable();
}

#endif
