/* From a frame to its caller's, by a rule. */
#ifndef WRITER_UNWIND_STEP_H
#define WRITER_UNWIND_STEP_H

#include "writer/unwind/code_cache.h"
#include "writer/unwind/registers.h"
#include "writer/unwind/stack_memory.h"

#include <signal.h>
#include <ucontext.h>

enum {
    LOWEST_CODE = 4096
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

/* By any rule. The pc is 0 if there is no caller to be found. */
void step_out_warily(struct walk *walk, struct registers *at, const struct unwind_rule *rule);

static inline bool may_be_code(uint64_t address)
{
    return address - LOWEST_CODE < FORGOTTEN_KEY - LOWEST_CODE;
}

/* False at the outermost frame, and wherever the stack does not look like one. */
static inline __attribute__((always_inline)) bool step_out(struct walk *walk, struct registers *at,
                                                           const struct unwind_rule *rule)
{
    const uint64_t caller_sp = at->sp + (uint64_t)rule->offset;
    if (__builtin_expect(rule->is_plain && at->sp >= walk->memory.start && at->sp < caller_sp &&
                             caller_sp <= walk->memory.end,
                         1)) {
        /* Which registers a function saves is too irregular to branch on. */
        const int32_t fp_at = rule->fp_at != 0 ? rule->fp_at : rule->return_at;
        const uint64_t saved_fp = *(const volatile uint64_t *)(caller_sp + (uint64_t)fp_at);
        at->fp = rule->fp_at != 0 ? saved_fp : at->fp;
        at->spare_at = rule->spare_at != 0 ? caller_sp + (uint64_t)rule->spare_at : at->spare_at;
        at->pc = without_signature(*(const uint64_t *)(caller_sp + (uint64_t)rule->return_at));
        at->sp = caller_sp;
    } else {
        struct registers moved = *at; /* so that the caller's can stay out of memory */
        step_out_warily(walk, &moved, rule);
        *at = moved;
    }
    return may_be_code(at->pc);
}

#endif
