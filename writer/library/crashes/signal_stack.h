/* Room for our signal handlers. The kernel puts some kilobytes on the stack for each signal, which
 * a coroutine's may lack, and one that has overflowed does. So a thread without an alternate stack
 * gets one of ours. A thread with its own takes only the kernel's frame there. */
#ifndef WRITER_LIBRARY_CRASHES_SIGNAL_STACK_H
#define WRITER_LIBRARY_CRASHES_SIGNAL_STACK_H

#include "writer/core/common/system.h"

/* Both are 0 if there is none. */
extern THREAD_LOCAL struct signal_stack {
    uintptr_t start;
    uintptr_t end;
} own_signal_stack;

static inline bool signal_stack_holds(const void *address)
{
    return (uintptr_t)address >= own_signal_stack.start &&
           (uintptr_t)address < own_signal_stack.end;
}

static inline bool signal_stack_is_own(const stack_t *stack)
{
    return (stack->ss_flags & SS_DISABLE) == 0 && signal_stack_holds(stack->ss_sp);
}

/* For the calling thread. False if a signal would have no room. */
bool signal_stack_open(void);
void signal_stack_close(void);

/* Makes ours the thread's alternate stack again. */
void signal_stack_use_own(void);

/* What the kernel puts on the stack for a signal. */
uint64_t signal_frame_bytes(void);

/* Whether an alternate stack of the host's can take the kernel's frame at any time. */
bool signal_stack_suffices(const stack_t *stack);

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* For a handler that SIGNAL_ENTRY() made: on the alternate stack, with every signal blocked. */
struct signal_action signal_stack_action(signal_handler *entry);

/* Defines `entry`, which calls the global function `run` with the same three arguments. It moves to
 * our stack, unless it is there, before it stores a single word: beneath the kernel's frame on a
 * stack of the host's there may be no room. Every signal must be blocked. A cancelled thread
 * unwinds through it. */
/* clang-format off */
#ifdef __x86_64__
#define SIGNAL_ENTRY(entry, run)                                                      \
    __asm__(".pushsection .text\n"                                                    \
            ".globl " #entry "\n"                                                     \
            ".hidden " #entry "\n"                                                    \
            ".type " #entry ", @function\n"                                           \
            #entry ":\n"                                                              \
            ".cfi_startproc\n"                                                        \
            "endbr64\n"                                                               \
            "mov %rsp, %rcx\n"                                                        \
            ".cfi_def_cfa_register %rcx\n"                                            \
            "mov own_signal_stack@gottpoff(%rip), %r8\n"                              \
            "mov %fs:(%r8), %rax\n"                                                   \
            "mov %fs:8(%r8), %r8\n"                                                   \
            "test %rax, %rax\n"                                                       \
            "jz 2f\n"                                                                 \
            "cmp %rax, %rsp\n"                                                        \
            "jb 1f\n"                                                                 \
            "cmp %r8, %rsp\n"                                                         \
            "jb 2f\n"                                                                 \
            "1: mov %r8, %rsp\n"                                                      \
            "2: and $-16, %rsp\n"                                                     \
            "push %rcx\n"                                                             \
            "push %rcx\n"                                                             \
            ".cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 8\n" /* the frame: *rsp + 8 */ \
            "call " #run "\n"                                                         \
            "pop %rsp\n"                                                              \
            ".cfi_def_cfa %rsp, 8\n"                                                  \
            "ret\n"                                                                   \
            ".cfi_endproc\n"                                                          \
            ".size " #entry ", . - " #entry "\n"                                      \
            ".popsection\n")
#else
#define SIGNAL_ENTRY(entry, run)                                             \
    __asm__(".pushsection .text\n"                                           \
            ".p2align 2\n"                                                   \
            ".globl " #entry "\n"                                            \
            ".hidden " #entry "\n"                                           \
            ".type " #entry ", %function\n"                                  \
            #entry ":\n"                                                     \
            ".cfi_startproc\n"                                               \
            "bti c\n"                                                        \
            "mov x9, sp\n"                                                   \
            ".cfi_def_cfa_register x9\n"                                     \
            "mrs x10, tpidr_el0\n"                                           \
            "adrp x11, :gottprel:own_signal_stack\n"                         \
            "ldr x11, [x11, :gottprel_lo12:own_signal_stack]\n"              \
            "add x10, x10, x11\n"                                            \
            "ldp x10, x11, [x10]\n"                                          \
            "cbz x10, 2f\n"                                                  \
            "cmp x9, x10\n"                                                  \
            "b.lo 1f\n"                                                      \
            "cmp x9, x11\n"                                                  \
            "b.lo 2f\n"                                                      \
            "1: mov sp, x11\n"                                               \
            "2: stp x9, x30, [sp, -16]!\n"                                   \
            ".cfi_escape 0x0f, 3, 0x8f, 0, 0x06\n" /* the frame is at *sp */ \
            ".cfi_escape 0x10, 30, 2, 0x8f, 8\n"   /* and x30 at sp + 8 */   \
            "bl " #run "\n"                                                  \
            "ldp x9, x30, [sp]\n"                                            \
            "mov sp, x9\n"                                                   \
            ".cfi_def_cfa sp, 0\n"                                           \
            ".cfi_restore x30\n"                                             \
            "ret\n"                                                          \
            ".cfi_endproc\n"                                                 \
            ".size " #entry ", . - " #entry "\n"                             \
            ".popsection\n")
#endif
/* clang-format on */

#endif
