#include "writer/library/crashes/frame_move.h"

#include <string.h>

#ifdef __x86_64__
enum {
    RED_ZONE_BYTES = 128,
    FRAME_ALIGNMENT = 64, /* of the vector registers in it */
    SMALLEST_PAGE = 4096,
};

/* It overwrites the 8 bytes there. */
static bool is_writable(uintptr_t address)
{
    return system_call(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)address, sizeof(uint64_t)) == 0;
}

bool frame_move(const ucontext_t *context, ptrdiff_t *distance)
{
    const uintptr_t start = (uintptr_t)context - sizeof(uintptr_t); /* the return address */
    const uintptr_t bottom = (uintptr_t)context->uc_stack.ss_sp;
    const size_t stack_size = context->uc_stack.ss_size;
    const uintptr_t limit = (uintptr_t)context->uc_mcontext.gregs[REG_RSP] - RED_ZONE_BYTES;
    if (start - bottom >= stack_size || limit - bottom - 1 < stack_size)
        return true;
    /* The registers are its last part, and end within an alignment of the top. */
    const size_t size = bottom + stack_size - start;
    const uintptr_t shift = (limit - size - start) & -(uintptr_t)FRAME_ALIGNMENT;
    const uintptr_t target = start + shift;
    if (target < SMALLEST_PAGE || target > limit)
        return false;
    for (uintptr_t at = target; at < target + size; at = (at | (SMALLEST_PAGE - 1)) + 1) {
        if (!is_writable(at))
            return false;
    }
    memcpy((void *)target, (const void *)start, size);
    mcontext_t *moved = &((ucontext_t *)((uintptr_t)context + shift))->uc_mcontext;
    if (moved->fpregs != NULL)
        moved->fpregs = (fpregset_t)((uintptr_t)moved->fpregs + shift);
    *distance = (ptrdiff_t)shift;
    return true;
}
#else
bool frame_move(const ucontext_t *context, ptrdiff_t *distance)
{
    (void)context;
    *distance = 0;
    return false;
}
#endif
