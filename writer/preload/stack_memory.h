/* Reads a thread's stack without faulting. Unwind rules mislead where code switches stacks by hand,
 * as coroutines do, and then point past the stack's end. */
#ifndef WRITER_PRELOAD_STACK_MEMORY_H
#define WRITER_PRELOAD_STACK_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* The pages around the stack pointer that are known to be readable. Zeroed, there are none. */
struct stack_memory {
    uint64_t start;
    uint64_t end;
};

/* These two ask the kernel, and may change errno. */
void stack_memory_move(struct stack_memory *memory, uint64_t sp);
bool stack_memory_extend(struct stack_memory *memory, uint64_t address);

/* Before a walk from `sp`. */
static inline void stack_memory_enter(struct stack_memory *memory, uint64_t sp)
{
    if (sp < memory->start || sp >= memory->end)
        stack_memory_move(memory, sp);
}

static inline bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *word)
{
    if (__builtin_expect(address < memory->start || address > memory->end - sizeof *word, 0) &&
        !stack_memory_extend(memory, address))
        return false;
    *word = *(const uint64_t *)address;
    return true;
}

#endif
