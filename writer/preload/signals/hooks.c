#include "writer/preload/signals/hooks.h"

#include "writer/library/crashes/actions.h"
#include "writer/library/crashes/crash.h"
#include "writer/library/crashes/signal_stack.h"
#include "writer/preload/preload.h"

#include <sys/syscall.h>

enum {
    ROOMY_FRAMES = 4 /* as in the size that the C library advises */
};

bool actions_are_watched = true;
void (*signal_stack_changes)(const stack_t *stack);

DECLARE_NEXT(sigaltstack);

HOOK int sigaltstack(const stack_t *stack, stack_t *before)
{
    const bool changes = own_signal_stack.start != 0 && stack != NULL &&
                         current_generation() != 0 && is_readable(stack);
    const bool disables = changes && (stack->ss_flags & SS_DISABLE) != 0;
    if (changes && signal_stack_changes != NULL)
        signal_stack_changes(stack);
    if (changes && !signal_stack_suffices(stack))
        actions_avoid_signal_stacks();
    const int result = NEXT(sigaltstack)(stack, before);
    if (result == 0 && before != NULL && signal_stack_is_own(before))
        *before = (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && disables)
        signal_stack_use_own();
    return result;
}

DECLARE_NEXT(sigaction);

static _Atomic bool any_handler_holds;

static bool has_room_for_nested_signals(void)
{
    stack_t present = {0};
    return current_generation() != 0 &&
           system_call(SYS_sigaltstack, 0, (long)&present, 0, 0) == 0 &&
           present.ss_size >= ROOMY_FRAMES * signal_frame_bytes();
}

/* An alternate stack has room for the host's handler, but perhaps not for a sample on top of it.
 * And a crash handler may test all memory, ours too. So a sample waits until those return.
 * But a runtime that turns a fault into an exception, as OCaml does, never returns, and has chosen
 * SA_NODEFER so that nothing stays blocked. */
static bool holds_samples_back(int number, const struct sigaction *action)
{
    if ((action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == (SA_ONSTACK | SA_NODEFER) &&
        has_room_for_nested_signals())
        return false;
    return (action->sa_flags & SA_ONSTACK) != 0 || number == SIGSEGV || number == SIGBUS ||
           number == SIGILL || number == SIGFPE || number == SIGABRT;
}

void signals_leave_handlers(void)
{
    const uint64_t held = SAMPLE_SIGNAL_BIT;
    if (atomic_load(&any_handler_holds))
        system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&held, 0, sizeof held);
}

/* The host's call is made as it is, and what it has installed is covered afterwards. */
static int swap_action(int number, const struct sigaction *action, struct sigaction *before)
{
    if (NEXT(sigaction)(number, action, before) != 0)
        return -1;
    if (before != NULL) {
        const struct signal_action hosts =
            actions_as_host_set(number, (struct signal_action){.handler = before->sa_sigaction});
        if (hosts.handler != before->sa_sigaction) {
            before->sa_sigaction = hosts.handler;
            before->sa_flags = (int)hosts.flags;
            before->sa_restorer = hosts.restorer;
            *(uint64_t *)&before->sa_mask = hosts.mask;
        }
    }
    if (action != NULL)
        actions_cover(number);
    return 0;
}

HOOK int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    static _Atomic bool was_changed[NSIG];
    if (preload_settings.cpu_hz == 0 || number <= 0 || number >= NSIG)
        return swap_action(number, action, before);
    struct sigaction copy;
    const bool changes = action != NULL && holds_samples_back(number, action) &&
                         (*(const uint64_t *)&action->sa_mask & SAMPLE_SIGNAL_BIT) == 0;
    if (changes) {
        atomic_store(&any_handler_holds, true);
        copy = *action;
        *(uint64_t *)&copy.sa_mask |= SAMPLE_SIGNAL_BIT;
    }
    if (swap_action(number, changes ? &copy : action, before) != 0)
        return -1;
    if (before != NULL && atomic_load(&was_changed[number]))
        *(uint64_t *)&before->sa_mask &= ~SAMPLE_SIGNAL_BIT;
    if (action != NULL)
        atomic_store(&was_changed[number], changes);
    return 0;
}

HOOK int __sigaction(int number, const struct sigaction *action, struct sigaction *before);

int __sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    return swap_action(number, action, before);
}

void signals_follow_raw_action(int number, struct signal_action *before)
{
    if (before != NULL)
        *before = actions_as_host_set(number, *before);
    actions_cover(number);
}

typedef void (*plain_handler)(int);

static plain_handler swap_handler(plain_handler (*next)(int, plain_handler), int number,
                                  plain_handler handler)
{
    struct sigaction before = {.sa_handler = next(number, handler)};
    before.sa_sigaction =
        actions_as_host_set(number, (struct signal_action){.handler = before.sa_sigaction}).handler;
    actions_cover(number);
    return before.sa_handler;
}

/* These go to the C library's own sigaction. By their symbols, since the headers rename some. */
#define HOOK_SIGNAL(name)                                                                   \
    HOOK plain_handler hook_##name(int number, plain_handler handler) __asm__(#name);       \
    DECLARE_NEXT(name);                                                                     \
    plain_handler hook_##name(int number, plain_handler handler)                            \
    {                                                                                       \
        return swap_handler((__typeof__(&hook_##name))next_definition(&next_##name, #name), \
                            number, handler);                                               \
    }

HOOK_SIGNAL(signal)
HOOK_SIGNAL(bsd_signal)
HOOK_SIGNAL(ssignal)
HOOK_SIGNAL(sysv_signal)
HOOK_SIGNAL(__sysv_signal)
HOOK_SIGNAL(sigset)

DECLARE_NEXT(kill);

/* A handler may end the process by a signal that some other thread takes. */
HOOK int kill(pid_t process, int number)
{
    if (actions_are_covered() && (number == SIGKILL || signal_is_fatal(number)) &&
        process == getpid() &&
        actions_as_host_set(number, swap_signal_action(number, NULL)).handler == NULL)
        crash_tell_if_in_handler();
    return NEXT(kill)(process, number);
}
