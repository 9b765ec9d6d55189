/* How to find a function's caller, from the call frame information that exceptions use too.
 *
 * libunwind does this and more, but probes memory through a pipe that it keeps among the host's
 * descriptors: once the host has reused those numbers, it reads and writes the host's files. */
#ifndef WRITER_PRELOAD_UNWIND_CFI_H
#define WRITER_PRELOAD_UNWIND_CFI_H

#include <stdint.h>

/* Where the caller's stack pointer is: `offset` from the stack pointer or the frame pointer. */
enum frame_base {
    BASE_UNKNOWN, /* the outermost frame, or one that we cannot step out of */
    BASE_SP,
    BASE_FP,
    BASE_STORED_AT_FP, /* a realigned stack; the caller's frame pointer is then at ours */
};

struct unwind_rule {
    int32_t offset;
    int32_t return_at; /* from the caller's stack pointer */
    int32_t fp_at;     /* likewise; 0 if the frame pointer is unchanged */
    uint8_t base;      /* enum frame_base */
};

/* For the instruction at `address`, given its module's .eh_frame_hdr. Sets `*function` to
 * where its function starts, if that is known. */
struct unwind_rule cfi_rule(const uint8_t *frame_index, uint64_t address, uint64_t *function);

#endif
