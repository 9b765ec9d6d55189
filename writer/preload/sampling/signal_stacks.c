#include "writer/preload/sampling/signal_stacks.h"

#include "format/buffer.h"
#include "writer/preload/preload.h"
#include "writer/preload/sampling/handler.h"
#include "writer/unwind/stack_memory.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    /* Also for those handlers of the host that ask for an alternate stack and have none. */
    STACK_BYTES = 256 << 10,
#ifdef __x86_64__
    /* The kernel states more for AMX, but checks the stacks of a program that turns that on. */
    LARGEST_FRAME = 4096,
#else
    LARGEST_FRAME = 64 << 10,
#endif
    USUAL_FRAME = 5120,
    ROOMY_FRAMES = 4, /* as in the size that the C library advises */
};

THREAD_LOCAL struct signal_stack own_signal_stack;
void (*signal_stack_changes)(const stack_t *stack);

static long swap_stack(const stack_t *stack, stack_t *before)
{
    return system_call(SYS_sigaltstack, (long)stack, (long)before, 0, 0);
}

static void use_own(void)
{
    swap_stack(&(stack_t){.ss_sp = (void *)own_signal_stack.start,
                          .ss_size = own_signal_stack.end - own_signal_stack.start},
               NULL);
}

static bool is_own(const stack_t *stack)
{
    return (stack->ss_flags & SS_DISABLE) == 0 && signal_stack_holds(stack->ss_sp);
}

static uint64_t frame_bytes(void)
{
    const uint64_t stated = getauxval(AT_MINSIGSTKSZ);
    const uint64_t frame = stated != 0 ? stated : USUAL_FRAME;
    return frame < LARGEST_FRAME ? frame : LARGEST_FRAME;
}

bool signal_stack_suffices(const stack_t *stack)
{
    if ((stack->ss_flags & SS_DISABLE) != 0 || is_own(stack))
        return true;
    const uint64_t frame = frame_bytes();
    /* A local array is other functions' memory once its own has returned. */
    const uintptr_t here = (uintptr_t)&frame;
    const uintptr_t start = (uintptr_t)stack->ss_sp;
    return stack->ss_size >= frame && (start < here || start >= stack_memory_around(here).end);
}

bool signal_stack_open(void)
{
    stack_t present = {0};
    if (swap_stack(NULL, &present) != 0)
        return false;
    if (own_signal_stack.start == 0) {
        char *pages = pages_map(STACK_BYTES);
        if (pages == NULL)
            return false;
        mprotect(pages, whole_pages(1), PROT_NONE);
        own_signal_stack.end = (uintptr_t)pages + STACK_BYTES;
        own_signal_stack.start = (uintptr_t)pages + whole_pages(1);
    }
    if ((present.ss_flags & SS_DISABLE) != 0)
        use_own();
    return signal_stack_suffices(&present);
}

/* Once the recording has ended, a seccomp filter may forbid the calls. */
void signal_stack_close(void)
{
    stack_t present = {0};
    if (own_signal_stack.start == 0 || signal_stack_holds(&present) || current_generation() == 0 ||
        swap_stack(NULL, &present) != 0 ||
        (is_own(&present) && swap_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;
    void *pages = (void *)(own_signal_stack.end - STACK_BYTES);
    own_signal_stack.start = 0;
    atomic_signal_fence(memory_order_seq_cst);
    own_signal_stack.end = 0;
    pages_unmap(pages, STACK_BYTES);
}

DECLARE_NEXT(sigaltstack);

HOOK int sigaltstack(const stack_t *stack, stack_t *before)
{
    const bool changes = own_signal_stack.start != 0 && stack != NULL &&
                         current_generation() != 0 && is_readable(stack);
    const bool disables = changes && (stack->ss_flags & SS_DISABLE) != 0;
    if (changes)
        signal_stack_changes(stack);
    const int result = NEXT(sigaltstack)(stack, before);
    if (result == 0 && before != NULL && is_own(before))
        *before = (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && disables)
        use_own();
    return result;
}

DECLARE_NEXT(sigaction);

static _Atomic bool any_handler_holds;

static bool has_room_for_nested_signals(void)
{
    stack_t present = {0};
    return current_generation() != 0 && swap_stack(NULL, &present) == 0 &&
           present.ss_size >= ROOMY_FRAMES * frame_bytes();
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

void signal_stack_leave_handlers(void)
{
    const uint64_t held = SAMPLE_SIGNAL_BIT;
    if (atomic_load(&any_handler_holds))
        system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&held, 0, sizeof held);
}

HOOK int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    static _Atomic bool was_changed[NSIG];
    if (preload_settings.cpu_hz == 0 || number <= 0 || number >= NSIG)
        return NEXT(sigaction)(number, action, before);
    struct sigaction copy;
    const bool changes = action != NULL && holds_samples_back(number, action) &&
                         (*(const uint64_t *)&action->sa_mask & SAMPLE_SIGNAL_BIT) == 0;
    if (changes) {
        atomic_store(&any_handler_holds, true);
        copy = *action;
        *(uint64_t *)&copy.sa_mask |= SAMPLE_SIGNAL_BIT;
    }
    if (NEXT(sigaction)(number, changes ? &copy : action, before) != 0)
        return -1;
    if (before != NULL && atomic_load(&was_changed[number]))
        *(uint64_t *)&before->sa_mask &= ~SAMPLE_SIGNAL_BIT;
    if (action != NULL)
        atomic_store(&was_changed[number], changes);
    return 0;
}
