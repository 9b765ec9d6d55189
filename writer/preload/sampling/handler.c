#include "writer/preload/sampling/handler.h"

#include "writer/preload/preload.h"
#include "writer/preload/sampling/signal_stacks.h"

#include <errno.h>
#include <sys/syscall.h>

static sample_function *_Atomic on_sample;
static struct signal_action earlier;

void handler_entry(int number, siginfo_t *info, void *context);
void handler_return(void);
void handler_run(int number, siginfo_t *info, void *context);

/* The entry moves to our stack, unless it is there, before it stores a single word: beneath the
 * kernel's frame on a stack of the host's there may be no room. A cancelled thread unwinds through
 * it, and knows the return by its very instructions. */
#ifdef __x86_64__
enum {
    HAS_RESTORER = 0x04000000
};
__asm__(".pushsection .text\n"
        ".globl handler_entry, handler_return\n"
        ".hidden handler_entry, handler_return\n"
        ".type handler_entry, @function\n"
        "handler_entry:\n"
        ".cfi_startproc\n"
        "endbr64\n"
        "mov %rsp, %rcx\n"
        ".cfi_def_cfa_register %rcx\n"
        "mov own_signal_stack@gottpoff(%rip), %r8\n"
        "mov %fs:(%r8), %rax\n"
        "mov %fs:8(%r8), %r8\n"
        "test %rax, %rax\n"
        "jz 2f\n"
        "cmp %rax, %rsp\n"
        "jb 1f\n"
        "cmp %r8, %rsp\n"
        "jb 2f\n"
        "1: mov %r8, %rsp\n"
        "2: and $-16, %rsp\n"
        "push %rcx\n"
        "push %rcx\n"
        ".cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 8\n" /* the frame is at *rsp + 8 */
        "call handler_run\n"
        "pop %rsp\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size handler_entry, . - handler_entry\n"
        "nop\n"
        "handler_return:\n"
        "movq $15, %rax\n"
        "syscall\n"
        ".popsection\n");
#else
__asm__(".pushsection .text\n"
        ".p2align 2\n"
        ".globl handler_entry\n"
        ".hidden handler_entry\n"
        ".type handler_entry, %function\n"
        "handler_entry:\n"
        ".cfi_startproc\n"
        "bti c\n"
        "mov x9, sp\n"
        ".cfi_def_cfa_register x9\n"
        "mrs x10, tpidr_el0\n"
        "adrp x11, :gottprel:own_signal_stack\n"
        "ldr x11, [x11, :gottprel_lo12:own_signal_stack]\n"
        "add x10, x10, x11\n"
        "ldp x10, x11, [x10]\n"
        "cbz x10, 2f\n"
        "cmp x9, x10\n"
        "b.lo 1f\n"
        "cmp x9, x11\n"
        "b.lo 2f\n"
        "1: mov sp, x11\n"
        "2: stp x9, x30, [sp, -16]!\n"
        ".cfi_escape 0x0f, 3, 0x8f, 0, 0x06\n" /* the frame is at *sp */
        ".cfi_escape 0x10, 30, 2, 0x8f, 8\n"   /* and x30 at sp + 8 */
        "bl handler_run\n"
        "ldp x9, x30, [sp]\n"
        "mov sp, x9\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x30\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size handler_entry, . - handler_entry\n"
        ".popsection\n");
#endif

/* A cancellation, or a signal that someone sent by its number. */
static void pass_on(siginfo_t *info, ucontext_t *context)
{
    if ((uintptr_t)earlier.handler == (uintptr_t)SIG_DFL) {
        swap_signal_action(SAMPLE_SIGNAL, &earlier);
        system_call(SYS_tgkill, getpid(), gettid(), SAMPLE_SIGNAL, 0);
    } else if ((uintptr_t)earlier.handler != (uintptr_t)SIG_IGN) {
        /* The thread's cleanup runs from here. But another signal would overwrite a frame that we
         * have left on the host's stack. */
        const uint64_t mask = *(const uint64_t *)&context->uc_sigmask | SAMPLE_SIGNAL_BIT;
        if (signal_stack_holds(context))
            system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
        earlier.handler(SAMPLE_SIGNAL, info, context);
    }
}

void handler_run(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (info->si_code != SI_TIMER && info->si_code != POLL_IN && info->si_code != POLL_HUP) {
        pass_on(info, context);
        return;
    }
    const int saved_errno = errno;
    atomic_load (&on_sample)(info, context);
    errno = saved_errno;
}

static void take_signal(void)
{
    struct signal_action action = {
        .handler = handler_entry,
        .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
        .mask = UINT64_MAX,
    };
#ifdef __x86_64__
    action.flags |= HAS_RESTORER;
    action.restorer = handler_return;
#endif
    const struct signal_action found = swap_signal_action(SAMPLE_SIGNAL, NULL);
    if (found.handler == handler_entry)
        return;
    earlier = found;
    swap_signal_action(SAMPLE_SIGNAL, &action);
}

void handler_install(sample_function *take_sample)
{
    if (atomic_exchange(&on_sample, take_sample) == NULL)
        take_signal();
}

void handler_discard_pending(void)
{
    const uint64_t wanted = SAMPLE_SIGNAL_BIT;
    const struct timespec no_time = {0};
    while (system_call(SYS_rt_sigtimedwait, (long)&wanted, 0, (long)&no_time, sizeof wanted) > 0)
        continue;
}

DECLARE_NEXT(pthread_cancel);

/* The first call installs the C library's handler, which ignores samples. */
HOOK int pthread_cancel(pthread_t thread)
{
    static _Atomic bool has_handler;
    const int error = NEXT(pthread_cancel)(thread);
    if (atomic_load(&on_sample) != NULL && current_generation() != 0 && error == 0 &&
        !atomic_load(&has_handler)) {
        take_signal();
        atomic_store(&has_handler, (earlier.flags & SA_SIGINFO) != 0);
    }
    return error;
}
