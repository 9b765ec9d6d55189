#include "writer/library/crashes/actions.h"

#include "writer/core/recording.h"
#include "writer/library/crashes/crash.h"
#include "writer/library/crashes/frame_move.h"
#include "writer/library/crashes/signal_stack.h"

#include <sys/syscall.h>

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))

/* On the default's entry, in place of SA_RESETHAND, with which a second thread's crash would end
 * the process before the first was recorded. It means nothing for these signals. */
#define STANDS_FOR_RESET SA_NOCLDSTOP

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

enum {
    FATAL_SIGNAL_COUNT = sizeof fatal_signals / sizeof *fatal_signals
};

/* Which of the two holds is told by the kernel's entry, so that a child of vfork, which shares
 * them, may go back to the default without disturbing its parent. */
static struct signal_action handlers[SIGSYS + 1];
static struct signal_action defaults[SIGSYS + 1];

__attribute__((weak)) bool actions_are_watched;
static _Atomic bool are_covered;
static _Atomic bool avoids_signal_stacks;

signal_handler default_entry, default_run;
SIGNAL_ENTRY(default_entry, default_run);

bool signal_is_fatal(int number)
{
    for (size_t i = 0; i < FATAL_SIGNAL_COUNT; i++) {
        if (fatal_signals[i] == number)
            return true;
    }
    return false;
}

/* The signal comes again as this handler returns, with the registers and the siginfo that it first
 * had. Leaving a fault to happen again would not do: another thread may have mended its cause. */
void default_run(int number, siginfo_t *info, void *context)
{
    /* The first process of a namespace ignores a signal that was only sent. */
    if (getpid() == 1 && info->si_code <= 0)
        return;
    crash_tell_fatal(info, context);
    swap_signal_action(number, &(struct signal_action){0});
    *(uint64_t *)&((ucontext_t *)context)->uc_sigmask &= ~SIGNAL_BIT(number);
    if (system_call(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, (long)info) != 0)
        system_call(SYS_tgkill, getpid(), gettid(), number, 0);
}

static void cover_default(int number, const struct signal_action *action)
{
    /* These do not happen again by themselves, and that process cannot send them to itself. */
    if ((number == SIGTRAP || number == SIGSYS) && getpid() == 1)
        return;
    defaults[number] = *action;
    defaults[number].handler = NULL;
    struct signal_action entry = signal_stack_action(default_entry);
    entry.flags |= (action->flags & SA_RESETHAND) != 0 ? STANDS_FOR_RESET : 0;
    /* Where the kernel cannot deliver a signal, it ends the process with SIGSEGV. */
    if (number != SIGSEGV && atomic_load(&avoids_signal_stacks))
        entry.flags &= ~(unsigned long)SA_ONSTACK;
    swap_signal_action(number, &entry);
}

static void note_handling(int number, const siginfo_t *info, ucontext_t *context)
{
    crash_note_handled(info, context);
    if ((handlers[number].flags & SA_RESETHAND) != 0 && atomic_load(&are_covered))
        cover_default(number, &handlers[number]);
}

/* Where no hook tells of a handler that has put the default back, before the signal comes again. */
static void call_then_cover(int number, siginfo_t *info, void *context)
{
    handlers[number].handler(number, info, context);
    actions_cover(number);
}

static signal_handler *next_for(int number)
{
    return actions_are_watched ? handlers[number].handler : call_then_cover;
}

/* The call is its last act, so that it is not in a backtrace that the handler prints. */
static void handler_entry(int number, siginfo_t *info, void *context)
{
    signal_handler *handler = next_for(number);
    note_handling(number, info, context);
    handler(number, info, context);
}

/* If the handler returns into abort(), that puts the default back by a call which no hook sees. */
static void abort_entry(int number, siginfo_t *info, void *context)
{
    handler_entry(number, info, context);
    if (atomic_load(&are_covered))
        crash_tell_if_aborting(info, context);
}

/* For a handler of SIGSEGV that runs on the thread's own stack: if that has overflowed, the kernel
 * would end the process without a word. So the signal arrives on the alternate stack, and moves. */
static void moving_entry(int number, siginfo_t *info, void *context)
{
    const struct signal_action *action = &handlers[number];
    signal_handler *handler = next_for(number);
    /* Else another handler has called it, as the one that it replaced. */
    if (__builtin_dwarf_cfa() != context) {
        handler(number, info, context);
        return;
    }
    const uint64_t mask = *(const uint64_t *)&((const ucontext_t *)context)->uc_sigmask |
                          action->mask |
                          ((action->flags & SA_NODEFER) == 0 ? SIGNAL_BIT(number) : 0);
    note_handling(number, info, context);
    ptrdiff_t distance = 0;
    if (frame_move(context, &distance))
        frame_enter(handler, number, (char *)info + distance, (char *)context + distance, mask);
    default_entry(number, info, context);
}

static bool is_handler_entry(signal_handler *handler)
{
    return handler == handler_entry || handler == abort_entry || handler == moving_entry;
}

static void cover_handler(int number, struct signal_action action)
{
    handlers[number] = action;
    action.handler = number == SIGABRT ? abort_entry : handler_entry;
    action.flags |= SA_SIGINFO;
    if (CAN_MOVE_FRAMES && number == SIGSEGV && (action.flags & SA_ONSTACK) == 0 &&
        !atomic_load(&avoids_signal_stacks)) {
        action.handler = moving_entry;
        action.flags |= SA_ONSTACK;
        action.mask = UINT64_MAX;
    }
    swap_signal_action(number, &action);
}

void actions_cover(int number)
{
    if (!atomic_load(&are_covered) || !signal_is_fatal(number) || recording_is_borrowed())
        return;
    const struct signal_action found = swap_signal_action(number, NULL);
    if (found.handler == NULL)
        cover_default(number, &found);
    else if ((uintptr_t)found.handler != (uintptr_t)SIG_IGN && found.handler != default_entry &&
             !is_handler_entry(found.handler))
        cover_handler(number, found);
}

void actions_cover_all(void)
{
    atomic_store(&are_covered, true);
    for (size_t i = 0; i < FATAL_SIGNAL_COUNT; i++)
        actions_cover(fatal_signals[i]);
}

struct signal_action actions_as_host_set(int number, struct signal_action installed)
{
    if (!signal_is_fatal(number))
        return installed;
    if (installed.handler == default_entry)
        return defaults[number];
    return is_handler_entry(installed.handler) ? handlers[number] : installed;
}

static void uncover(int number)
{
    const struct signal_action found = swap_signal_action(number, NULL);
    const struct signal_action hosts = actions_as_host_set(number, found);
    if (hosts.handler != found.handler)
        swap_signal_action(number, &hosts);
}

void actions_uncover_all(void)
{
    if (!atomic_exchange(&are_covered, false))
        return;
    for (size_t i = 0; i < FATAL_SIGNAL_COUNT; i++)
        uncover(fatal_signals[i]);
}

bool actions_are_covered(void)
{
    return atomic_load(&are_covered);
}

void actions_avoid_signal_stacks(void)
{
    if (atomic_exchange(&avoids_signal_stacks, true) || !atomic_load(&are_covered))
        return;
    for (size_t i = 0; i < FATAL_SIGNAL_COUNT; i++) {
        uncover(fatal_signals[i]);
        actions_cover(fatal_signals[i]);
    }
}

/* As it enters such a handler, the kernel resets the handler and leaves the flag. */
bool action_was_reset(const struct signal_action *installed)
{
    if (installed->handler == default_entry)
        return (installed->flags & STANDS_FOR_RESET) != 0;
    return installed->handler == NULL && (installed->flags & SA_RESETHAND) != 0;
}
