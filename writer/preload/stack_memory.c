#include "writer/preload/stack_memory.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE = 4096,
    KERNEL_SIGNAL_SET_BYTES = 8,
    NO_SUCH_OPERATION = -1,
    MAX_GROWTH = 64 * SMALLEST_PAGE, /* a stack pointer further down starts afresh */
};

/* The kernel copies the set before it refuses the operation. Sandboxes allow this call, since libc
 * cannot do without it. */
static bool is_readable(uint64_t page)
{
    return syscall(SYS_rt_sigprocmask, NO_SUCH_OPERATION, page, NULL, KERNEL_SIGNAL_SET_BYTES) !=
               0 &&
           errno == EINVAL;
}

bool stack_memory_extend(struct stack_memory *memory, uint64_t address)
{
    if (address < memory->start)
        return false;
    for (; address > memory->end - sizeof address; memory->end += SMALLEST_PAGE) {
        if (!is_readable(memory->end))
            return false;
    }
    return true;
}

void stack_memory_move(struct stack_memory *memory, uint64_t sp)
{
    const struct stack_memory old = *memory;
    memory->start = sp - sp % SMALLEST_PAGE;
    memory->end = memory->start + SMALLEST_PAGE;
    if (sp < old.start && old.start - sp <= MAX_GROWTH && stack_memory_extend(memory, old.start))
        memory->end = old.end;
}
