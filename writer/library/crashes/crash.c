#include "writer/library/crashes/crash.h"

#include "writer/core/common/clock.h"
#include "writer/core/definitions.h"
#include "writer/core/recording.h"
#include "writer/library/crashes/late_start.h"
#include "writer/library/crashes/signal_stack.h"
#include "writer/unwind/crash_stack.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>

/* The kernel writes a context's flags anew for each signal, and ignores this one on return. */
#define WAS_HANDLED ((unsigned long)1 << 62)

enum {
    NAP_NS = 10 * NS_PER_MS,
    MAX_NAPS = 500,
};

struct cause {
    int number;
    int code;
    int64_t address; /* or the pid that sent it */
};

void (*crash_note_ending)(enum ending ending, int code);

/* The last signal that the host's handler was given. */
static THREAD_LOCAL struct handled {
    struct cause cause;
    struct code_place place;
} handled;

/* Pids, so that a forked child starts afresh. */
static _Atomic pid_t claimed_in;
static _Atomic pid_t told_in;
static _Atomic pid_t killer; /* the thread whose signal ends the process */

static struct cause cause_of(const siginfo_t *info)
{
    return (struct cause){info->si_signo, info->si_code,
                          info->si_code > 0 ? (int64_t)info->si_addr : info->si_pid};
}

void crash_note_handled(const siginfo_t *info, ucontext_t *context)
{
    context->uc_flags |= WAS_HANDLED;
    handled = (struct handled){cause_of(info), context_place(context)};
}

static bool has_handled(void)
{
    return handled.cause.number != 0;
}

void crash_forget_after_fork(void)
{
    handled.cause.number = 0;
}

static bool was_handled(const ucontext_t *context)
{
    return (context->uc_flags & WAS_HANDLED) != 0;
}

static void write_crash(struct cause cause, const ucontext_t *context)
{
    const bool is_sent = cause.code <= 0;
    const bool has_address = !is_sent && cause.code != SI_KERNEL;
    const bool is_wild_call = has_address && (cause.number == SIGSEGV || cause.number == SIGBUS) &&
                              (uint64_t)cause.address == context_place(context).pc;
    const int64_t values[CRASH_VALUE_COUNT] = {
        [CRASH_SIGNAL] = cause.number,
        [CRASH_CODE] = cause.code,
        [CRASH_FLAGS] = has_address ? CRASH_HAS_ADDRESS : 0,
        [CRASH_ADDRESS] = has_address ? cause.address : 0,
        [CRASH_SENDER] = is_sent && cause.code != SI_TIMER ? cause.address : 0,
        [CRASH_TID] = gettid(),
        [CRASH_STACK] = crash_stack(context, is_wild_call),
    };
    definitions_append(
        &(struct record){.kind = RECORD_CRASH, .values = values, .value_count = CRASH_VALUE_COUNT});
    recording_has_news();
}

/* The definitions are seized. */
static void tell_once(struct cause cause, const ucontext_t *context)
{
    const pid_t process = getpid();
    if (atomic_load(&told_in) == process)
        return;
    write_crash(cause, context);
    atomic_store(&told_in, process);
}

static bool tell_if_handling(const ucontext_t *context)
{
    const ucontext_t *first = has_handled() ? outermost_signal(context, was_handled) : NULL;
    if (first != NULL)
        tell_once(cause_of(context_info(first)), first);
    return first != NULL;
}

/* A handler may send its signal again and return: it then arrives where the first one did. */
static struct cause first_cause(const siginfo_t *info, const ucontext_t *context)
{
    const struct code_place place = context_place(context);
    const bool is_repeat = info->si_code <= 0 && info->si_pid == getpid() &&
                           handled.cause.number == info->si_signo && handled.place.pc == place.pc &&
                           handled.place.sp == place.sp;
    return is_repeat ? handled.cause : cause_of(info);
}

/* Of threads that crash at once, the first ends the process, so that its signal is the status. */
static bool is_first_to_die(void)
{
    const pid_t process = getpid();
    if (atomic_exchange(&claimed_in, process) != process) {
        atomic_store(&killer, gettid());
        return true;
    }
    const struct timespec nap = {0, NAP_NS};
    for (int naps = 0; naps < MAX_NAPS && atomic_load(&killer) != gettid(); naps++)
        system_call(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, (long)&nap, 0);
    return false;
}

void crash_tell_fatal(const siginfo_t *info, const ucontext_t *context)
{
    const bool is_vfork_child = recording_is_borrowed();
    const int saved_errno = errno;
    if (is_vfork_child || !is_first_to_die() || !late_start())
        return;
    const struct seizure seizure = definitions_seize();
    if (!tell_if_handling(context))
        tell_once(first_cause(info, context), context);
    definitions_give_back(seizure);
    crash_note_ending(ENDING_DIED, info->si_signo);
    errno = saved_errno;
}

signal_handler leaving_entry, leaving_run, aborting_entry, aborting_run;
SIGNAL_ENTRY(leaving_entry, leaving_run);
SIGNAL_ENTRY(aborting_entry, aborting_run);

void leaving_run(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const struct seizure seizure = definitions_seize();
    tell_if_handling(context);
    definitions_give_back(seizure);
}

void aborting_run(int number, siginfo_t *info, void *context)
{
    (void)number;
    const struct seizure seizure = definitions_seize();
    const bool is_aborting = was_called_by(context, (uintptr_t)abort);
    definitions_give_back(seizure);
    if (is_aborting)
        crash_tell_fatal(info, context);
}

/* The host's handler may be on a small stack. */
static void run_on_own_stack(signal_handler *entry, siginfo_t *info, ucontext_t *context)
{
    if (!recording_is_ours())
        return;
    const int saved_errno = errno;
    const uint64_t all = UINT64_MAX;
    uint64_t before = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, (long)&before, sizeof all);
    entry(0, info, context);
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&before, 0, sizeof before);
    errno = saved_errno;
}

void crash_tell_if_aborting(siginfo_t *info, ucontext_t *context)
{
    if (info->si_code == SI_TKILL)
        run_on_own_stack(aborting_entry, info, context);
}

__attribute__((noinline)) static void tell_from_here(void)
{
    ucontext_t here;
    context_of_caller(&here);
    run_on_own_stack(leaving_entry, NULL, &here);
}

void crash_tell_if_in_handler(void)
{
    if (has_handled())
        tell_from_here();
}
