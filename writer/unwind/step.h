/* From a frame to its caller's, by a rule. */
#ifndef WRITER_UNWIND_STEP_H
#define WRITER_UNWIND_STEP_H

#include "writer/unwind/code_cache.h"
#include "writer/unwind/registers.h"
#include "writer/unwind/stack_memory.h"

#include <signal.h>
#include <ucontext.h>

enum {
    LOWEST_CODE = 4096,
    MAX_FRAME_BYTES = 64 << 20,
};

struct walk {
    struct stack_memory memory;
    uint64_t link;  /* aarch64's link register, of a frame that a signal interrupted */
    bool is_sample; /* it may guess in generated code */
    bool is_whole;  /* it has reached the outermost frame */
};

/* The registers of interrupted code. Its pc is one higher, to be like a return address. */
struct registers step_into_context(struct walk *walk, const ucontext_t *context);

/* In the kernel's frame, given the stack pointer with which its handler returns. */
static inline const ucontext_t *signal_context(uint64_t sp)
{
#ifdef __x86_64__
    return (const ucontext_t *)sp;
#else
    return (const ucontext_t *)(sp + sizeof(siginfo_t));
#endif
}

/* For the bases past BASE_STORED_AT_FP. The pc is 0 if there is no caller to be found. */
struct registers step_out_unusually(struct walk *walk, struct registers at,
                                    const struct unwind_rule *rule);

static inline bool may_be_code(uint64_t address)
{
    return address - LOWEST_CODE < FORGOTTEN_KEY - LOWEST_CODE;
}

/* False at the outermost frame, and wherever the stack does not look like one. */
static inline bool step_out(struct walk *walk, struct registers *at, const struct unwind_rule *rule)
{
    struct stack_memory *memory = &walk->memory;
    uint64_t caller_sp = at->sp + (uint64_t)rule->offset;
    if (__builtin_expect(rule->base != BASE_SP, 0)) {
        if (rule->base > BASE_STORED_AT_FP) {
            *at = step_out_unusually(walk, *at, rule);
            return may_be_code(at->pc);
        }
        if (rule->base == BASE_UNKNOWN || at->fp - at->sp > MAX_FRAME_BYTES)
            return false;
        caller_sp = at->fp + (uint64_t)rule->offset;
        if (rule->base == BASE_STORED_AT_FP && !stack_memory_read(memory, caller_sp, &caller_sp))
            return false;
    }
    if (caller_sp - at->sp - 1 > MAX_FRAME_BYTES)
        return false;
    const uint64_t fp_at =
        rule->base == BASE_STORED_AT_FP ? at->fp : caller_sp + (uint64_t)rule->fp_at;
    if ((rule->fp_at != 0 && !stack_memory_read(memory, fp_at, &at->fp)) ||
        !stack_memory_read(memory, caller_sp + (uint64_t)rule->return_at, &at->pc))
        return false;
    at->spare_at = rule->spare_at != 0 ? caller_sp + (uint64_t)rule->spare_at : at->spare_at;
    at->pc = without_signature(at->pc);
    at->sp = caller_sp;
    return may_be_code(at->pc);
}

#endif
