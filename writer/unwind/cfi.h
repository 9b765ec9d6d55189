/* How to find a function's caller, from the call frame information that exceptions use too.
 *
 * libunwind does this and more, but probes memory through a pipe that it keeps among the host's
 * descriptors: once the host has reused those numbers, it reads and writes the host's files. */
#ifndef WRITER_UNWIND_CFI_H
#define WRITER_UNWIND_CFI_H

#include <stdbool.h>
#include <stdint.h>

/* DWARF's numbers. The spare one holds the frame in the loader's lazy binding, and in OCaml's
 * short calls of C. */
enum {
#if defined(__x86_64__)
    SPARE_REGISTER = 3,
    FP_REGISTER = 6,
    SP_REGISTER = 7,
#else
    SPARE_REGISTER = 19,
    FP_REGISTER = 29,
    SP_REGISTER = 31,
#endif
};

enum dwarf_operation {
    DW_OP_DEREF = 0x06,
    DW_OP_AND = 0x1A,
    DW_OP_MINUS = 0x1C,
    DW_OP_PLUS = 0x22,
    DW_OP_PLUS_UCONST = 0x23,
    DW_OP_SHL = 0x24,
    DW_OP_GE = 0x2A,
    DW_OP_LIT0 = 0x30,
    DW_OP_BREG0 = 0x70,
};

/* Where the caller's stack pointer is: `offset` from the stack pointer or the frame pointer. */
enum frame_base {
    BASE_UNKNOWN, /* a frame that we cannot step out of */
    BASE_SP,
    BASE_FP,
    BASE_STORED_AT_FP, /* a realigned stack; the caller's frame pointer is then at ours */
    BASE_OUTERMOST,
    BASE_LEAF,       /* as BASE_SP, with the return address still in aarch64's link register */
    BASE_SPARE,      /* from the spare register */
    BASE_EXPRESSION, /* `offset` leads from the instruction to a DWARF expression */
    BASE_SIGNAL,     /* the kernel's frame for a signal handler */
    BASE_GENERATED,  /* code without unwind tables, which may keep a frame pointer */
};

struct unwind_rule {
    int32_t offset;
    int32_t return_at; /* from the caller's stack pointer */
    int32_t fp_at;     /* likewise; 0 if the frame pointer is unchanged */
    int16_t spare_at;  /* likewise */
    uint8_t base;      /* enum frame_base */
    bool is_plain;     /* BASE_SP, with a frame of a likely size that holds all that it reads */
};

enum {
    MAX_FRAME_BYTES = 64 << 20
};

/* Whether the return address and any saved frame pointer lie in a frame of so many bytes. */
static inline bool rule_reads_within(const struct unwind_rule *rule, int64_t bytes)
{
    const int32_t highest = -(int32_t)sizeof(uint64_t);
    return -bytes <= rule->return_at && rule->return_at <= highest &&
           (rule->fp_at == 0 || (-bytes <= rule->fp_at && rule->fp_at <= highest));
}

/* For the instruction at `address`, given its module's .eh_frame_hdr. Sets `*function` to
 * where its function starts, if that is known. */
struct unwind_rule cfi_rule(const uint8_t *frame_index, uint64_t address, uint64_t *function);

/* Reads a LEB128. */
uint64_t cfi_number(const uint8_t **at, bool is_signed);

#endif
