#include "writer/unwind/stack_memory.h"

#include "writer/core/common/system.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE = 4096,
    MAX_GROWTH = 8 << 20, /* a stack pointer further down is taken to be on another stack */
};

struct own_stack {
    struct stack_memory known;
    uint64_t floor; /* an unreadable page was found just below */
    uint32_t removals;
};

static THREAD_LOCAL struct own_stack own;
static _Atomic uint32_t removals;
static _Atomic pthread_t main_thread;

__attribute__((constructor)) static void note_main_thread(void)
{
    main_thread = pthread_self();
}

static uint64_t page_of(uint64_t address)
{
    return address - address % SMALLEST_PAGE;
}

bool stack_memory_extend(struct stack_memory *memory, uint64_t address)
{
    if (address < memory->start)
        return false;
    for (; address > memory->end - sizeof address; memory->end += SMALLEST_PAGE) {
        if (!is_readable((const void *)memory->end))
            return false;
    }
    return true;
}

/* The kernel puts its random bytes at the top of the first stack, and glibc a thread's descriptor
 * at the top of that thread's. */
static uint64_t top_of_own_stack(void)
{
    const pthread_t self = pthread_self();
    return page_of(self == main_thread ? getauxval(AT_RANDOM) : (uint64_t)self) + SMALLEST_PAGE;
}

/* A stack pointer is on the thread's own stack if no page up to its top is unreadable. Asks
 * upwards, since a question about a page below the first stack would make that grow. */
__attribute__((noinline)) static struct stack_memory explore(uint64_t sp)
{
    struct stack_memory memory = {page_of(sp), page_of(sp) + SMALLEST_PAGE};
    if (main_thread == 0)
        return memory;
    const uint32_t removed = removals;
    if (own.known.end == 0 || own.removals != removed) {
        own.known.start = own.known.end = top_of_own_stack();
        own.removals = removed;
    }
    if (sp < own.floor || own.known.start - sp - 1 >= MAX_GROWTH)
        return memory;
    if (!stack_memory_extend(&memory, own.known.start - sizeof sp)) {
        own.floor = memory.end + SMALLEST_PAGE;
        return memory;
    }
    own.known.start = memory.start;
    return own.known;
}

bool stack_memory_is_own(uint64_t sp)
{
    /* Relaxed: whatever gives this thread a stack with a new guard page orders the count too. */
    return sp >= own.known.start && sp < own.known.end &&
           own.removals == atomic_load_explicit(&removals, memory_order_relaxed);
}

struct stack_memory stack_memory_around(uint64_t sp)
{
    return stack_memory_is_own(sp) ? own.known : explore(sp);
}

/* Coroutines' stacks may be cut out of a thread's own, or adjoin one that has no guard page. */
void stack_memory_distrust(uint64_t start, uint64_t size)
{
    /* Without other threads, only what touches this one's stack matters. */
    if (!is_only_thread() || (start < own.known.end && own.known.start < start + size))
        removals++;
}
