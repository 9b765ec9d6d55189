#include "writer/preload/sampling/handler.h"

#include "writer/library/crashes/signal_stack.h"
#include "writer/preload/preload.h"

#include <errno.h>
#include <sys/syscall.h>

static sample_function *_Atomic on_sample;
static struct signal_action earlier;

signal_handler sample_entry, sample_run;
SIGNAL_ENTRY(sample_entry, sample_run);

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

void sample_run(int number, siginfo_t *info, void *context)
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
    const struct signal_action action = signal_stack_action(sample_entry);
    const struct signal_action found = swap_signal_action(SAMPLE_SIGNAL, NULL);
    if (found.handler == sample_entry)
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
