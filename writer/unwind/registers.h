/* What it takes to step from a frame to its caller's. */
#ifndef WRITER_UNWIND_REGISTERS_H
#define WRITER_UNWIND_REGISTERS_H

#include <stdint.h>

struct registers {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
    uint64_t spare_at; /* where the value of SPARE_REGISTER is kept, or 0 */
};

static inline uint64_t without_signature(uint64_t address)
{
#if defined(__aarch64__)
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); /* xpaclri */
    return link;
#else
    return address;
#endif
}

/* Those of the caller of the function that this is written in, which must not be inlined. */
#define CALLER_REGISTERS()                                               \
    ((struct registers){                                                 \
        .pc = without_signature((uintptr_t)__builtin_return_address(0)), \
        .sp = (uintptr_t)__builtin_dwarf_cfa(),                          \
        .fp = *(const uint64_t *)__builtin_frame_address(0),             \
    })

#endif
