/* Starting a thread allocates, and the crash may have left the allocator locked or broken. So the
 * start is abandoned at a second fault, or if it takes too long. */
#include "writer/library/crashes/late_start.h"

#include "writer/core/recording.h"
#include "writer/library/crashes/signal_stack.h"

#include <stdlib.h>
#include <sys/syscall.h>

enum {
    PATIENCE_SECONDS = 3,
    TRIAL_BYTES = 300, /* about what a new thread needs */
    JUMP_WORDS = 5,
};

static const int guarded[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGABRT};
static THREAD_LOCAL void **volatile way_out;

static void give_up(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (way_out != NULL)
        __builtin_longjmp(way_out, 1);
}

/* A thread is made with every signal blocked, so the allocator is tried first. */
__attribute__((noinline)) static void start(uint64_t signals)
{
    system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&signals, 0, sizeof signals);
    inside_writer = true;
    void *volatile trial = calloc(1, TRIAL_BYTES);
    free(trial);
    inside_writer = false;
    recording_hooks.start_if_forked();
}

__attribute__((noinline)) static bool try_start(uint64_t signals)
{
    void *place[JUMP_WORDS];
    if (__builtin_setjmp(place) != 0) {
        way_out = NULL;
        return false;
    }
    way_out = place;
    start(signals);
    way_out = NULL;
    return true;
}

bool late_start(void)
{
    if (current_generation() != 0 || !PASSTRACE_RECORDING() || inside_writer || may_be_filtered())
        return recording_is_ours();
    struct signal_action guard = signal_stack_action(give_up);
    guard.flags &= ~(unsigned long)SA_ONSTACK; /* the crash's own frame may be there */
    struct signal_action before[sizeof guarded / sizeof *guarded];
    uint64_t signals = 0;
    for (size_t i = 0; i < sizeof guarded / sizeof *guarded; i++) {
        before[i] = swap_signal_action(guarded[i], &guard);
        signals |= (uint64_t)1 << (guarded[i] - 1);
    }
    alarm(PATIENCE_SECONDS);
    const bool has_finished = try_start(signals);
    alarm(0);
    const uint64_t all = UINT64_MAX;
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, 0, sizeof all);
    for (size_t i = 0; i < sizeof guarded / sizeof *guarded; i++)
        swap_signal_action(guarded[i], &before[i]);
    return has_finished && recording_is_ours();
}
