/* Reads a thread's stack without faulting. Unwind rules mislead where code switches stacks by hand,
 * as coroutines do, and then point past the stack's end.
 *
 * A thread's own stack stays mapped above its stack pointer, so what is known of it is kept. Any
 * other stack may be gone by the next walk, so each walk asks the kernel about each further page.
 */
#ifndef WRITER_UNWIND_STACK_MEMORY_H
#define WRITER_UNWIND_STACK_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Pages that are known to be readable. */
struct stack_memory {
    uint64_t start;
    uint64_t end;
};

/* For one walk from `sp`. This and the next may ask the kernel, and change errno. */
struct stack_memory stack_memory_around(uint64_t sp);
bool stack_memory_extend(struct stack_memory *memory, uint64_t address);

/* Whether it lies in what is known of the thread's own stack. */
bool stack_memory_is_own(uint64_t sp);

/* The host is about to unmap these bytes, or to make them unreadable. */
void stack_memory_distrust(uint64_t start, uint64_t size);

static inline bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *word)
{
    if (__builtin_expect(address < memory->start || address > memory->end - sizeof *word, 0) &&
        !stack_memory_extend(memory, address))
        return false;
    *word = *(const uint64_t *)address;
    return true;
}

#endif
