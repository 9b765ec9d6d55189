#include "writer/library/crashes/signal_stack.h"

#include "format/buffer.h"
#include "writer/core/recording.h"
#include "writer/unwind/stack_memory.h"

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
};

THREAD_LOCAL struct signal_stack own_signal_stack;

static long swap_stack(const stack_t *stack, stack_t *before)
{
    return system_call(SYS_sigaltstack, (long)stack, (long)before, 0, 0);
}

void signal_stack_use_own(void)
{
    swap_stack(&(stack_t){.ss_sp = (void *)own_signal_stack.start,
                          .ss_size = own_signal_stack.end - own_signal_stack.start},
               NULL);
}

uint64_t signal_frame_bytes(void)
{
    const uint64_t stated = getauxval(AT_MINSIGSTKSZ);
    const uint64_t frame = stated != 0 ? stated : USUAL_FRAME;
    return frame < LARGEST_FRAME ? frame : LARGEST_FRAME;
}

bool signal_stack_suffices(const stack_t *stack)
{
    if ((stack->ss_flags & SS_DISABLE) != 0 || signal_stack_is_own(stack))
        return true;
    const uint64_t frame = signal_frame_bytes();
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
        signal_stack_use_own();
    return signal_stack_suffices(&present);
}

/* Once the recording has ended, a seccomp filter may forbid the calls. */
void signal_stack_close(void)
{
    stack_t present = {0};
    if (own_signal_stack.start == 0 || signal_stack_holds(&present) || current_generation() == 0 ||
        swap_stack(NULL, &present) != 0 ||
        (signal_stack_is_own(&present) &&
         swap_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;
    void *pages = (void *)(own_signal_stack.end - STACK_BYTES);
    own_signal_stack.start = 0;
    atomic_signal_fence(memory_order_seq_cst);
    own_signal_stack.end = 0;
    pages_unmap(pages, STACK_BYTES);
}

#ifdef __x86_64__
enum {
    HAS_RESTORER = 0x04000000
};

/* Unwinders know the return from a handler by its very instructions. */
void signal_return(void);
__asm__(".pushsection .text\n"
        ".globl signal_return\n"
        ".hidden signal_return\n"
        "nop\n"
        "signal_return:\n"
        "movq $15, %rax\n"
        "syscall\n"
        ".popsection\n");
#endif

struct signal_action signal_stack_action(signal_handler *entry)
{
    struct signal_action action = {
        .handler = entry,
        .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
        .mask = UINT64_MAX,
    };
#ifdef __x86_64__
    action.flags |= HAS_RESTORER;
    action.restorer = signal_return;
#endif
    return action;
}
