/* A span for each call of a function built with -finstrument-functions. Its name holds the
 * function's module and offset, for the analyzer to look up.
 *
 * A call that is left by longjmp has no exit, nor with clang one that is left by an exception. So
 * the hooks end the calls whose frames cannot be there any more. */
#include "format/buffer.h"
#include "writer/core/producer.h"
#include "writer/preload/preload.h"
#include "writer/preload/sampling/sampling.h"
#include "writer/preload/waits/waiting.h"
#include "writer/unwind/code_cache.h"
#include "writer/unwind/registers.h"

#include <setjmp.h>

struct call {
    const void *function;
    /* An inlined call has the frame and the call site of the function that it is part of. */
    uint64_t frame; /* the caller's stack pointer: lower for each call deeper */
    const void *call_site;
    uint64_t hook_site;
    uint64_t sp;
};

/* Kept by lane, since thread-local data comes out of a thread's own stack. */
static struct call *calls_of_lane[MAX_LANES];
static THREAD_LOCAL struct call *calls;
static THREAD_LOCAL uint32_t calls_generation;
static THREAD_LOCAL uint32_t call_count;
static THREAD_LOCAL uint64_t calls_beyond;   /* the depth limit */
static THREAD_LOCAL uint32_t inlined_beyond; /* those of them in the last call's frame */

__attribute__((cold, noinline)) static bool get_calls(void)
{
    preload_start();
    if (!PASSTRACE_RECORDING() || preload_settings.function_depth == 0)
        return false;
    producer_join();
    if (producer.lane == NULL)
        return false;
    struct call **kept = &calls_of_lane[producer.lane - the_recording()->lanes];
    if (*kept == NULL)
        *kept = pages_map(preload_settings.function_depth * sizeof **kept);
    calls = *kept;
    calls_generation = producer.generation;
    call_count = 0;
    calls_beyond = inlined_beyond = 0;
    return calls != NULL;
}

/* The calls of an earlier recording, as before a fork, are forgotten. */
static bool is_current(void)
{
    return calls != NULL && calls_generation == producer.generation;
}

static inline void end_call(void)
{
    call_count--;
    calls_beyond = inlined_beyond = 0;
    if (!producer_try_span(TAG_END, 0))
        producer_emit_plain(TAG_END, 0);
}

/* The frame of the function that called a hook. Without a rule, it is at least this high. */
static inline uint64_t frame_of(struct registers at, const struct code *site)
{
    const uint8_t base = site != NULL ? site->rule.base : BASE_UNKNOWN;
    if (base == BASE_UNKNOWN || base > BASE_STORED_AT_FP)
        return at.sp + 1;
    const uint64_t address = (base == BASE_SP ? at.sp : at.fp) + (uint64_t)site->rule.offset;
    return base == BASE_STORED_AT_FP ? *(const uint64_t *)address : address;
}

static void end_calls_below(uint64_t frame)
{
    while (call_count > 0 && calls[call_count - 1].frame < frame)
        end_call();
}

/* Earlier calls in the same frame are those that this one was inlined into, or else were left. */
static inline void end_calls_in_frame(const struct call *call, const struct code *site)
{
    uint32_t first = call_count;
    uint32_t kept = call_count;
    for (; first > 0 && calls[first - 1].frame == call->frame; first--) {
        if (calls[first - 1].hook_site == call->hook_site)
            kept = first - 1;
    }
    if (first == call_count)
        return;
    const bool is_outermost = site != NULL && call->function != calls[first].function &&
                              call->hook_site - site->into_function == (uintptr_t)call->function;
    if (is_outermost || call->call_site != calls[first].call_site)
        kept = first;
    while (call_count > kept)
        end_call();
}

HOOK void __cyg_profile_func_enter(void *function, void *call_site);
HOOK void __cyg_profile_func_exit(void *function, void *call_site);

void __cyg_profile_func_enter(void *function, void *call_site)
{
    if (inside_writer || producer.busy != 0 || (!is_current() && !get_calls()))
        return;
    const struct registers at = CALLER_REGISTERS();
    const struct code *site = code_at(at.pc);
    const struct call call = {function, frame_of(at, site), call_site, at.pc, at.sp};
    if (call_count > 0 && calls[call_count - 1].frame <= call.frame) {
        end_calls_below(call.frame);
        end_calls_in_frame(&call, site);
    }
    if (call_count == preload_settings.function_depth) {
        inlined_beyond += calls[call_count - 1].frame == call.frame;
        if (calls_beyond++ == 0)
            count_loss(LOSS_CALLS_TOO_DEEP, 1);
        return;
    }
    const struct code *code = code_at((uintptr_t)function | FUNCTION_KEY);
    const uint32_t name = code != NULL ? code->id : NAME_UNKNOWN;
    /* Twice: a signal handler may use the slot before it is counted, and look at it after. */
    calls[call_count].frame = call.frame;
    atomic_signal_fence(memory_order_seq_cst);
    call_count++;
    atomic_signal_fence(memory_order_seq_cst);
    calls[call_count - 1] = call;
    if (!producer_try_span(TAG_BEGIN, name))
        producer_emit_plain(TAG_BEGIN, name);
}

static bool leaves_call_beyond(const void *function, uint64_t frame)
{
    const struct call *last = &calls[call_count - 1];
    if (frame == last->frame && inlined_beyond > 0)
        inlined_beyond--;
    else if (frame > last->frame || (frame == last->frame && function == last->function))
        return false;
    calls_beyond--;
    return true;
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    if (inside_writer || producer.busy != 0 || !is_current() || call_count == 0)
        return;
    const struct registers at = CALLER_REGISTERS();
    /* The function may have given up its frame, and jumped here. */
    const bool is_tail_call = at.pc == without_signature((uintptr_t)call_site);
    const uint64_t frame = is_tail_call ? at.sp : at.sp + 1;
    if (__builtin_expect(calls_beyond > 0, 0) &&
        leaves_call_beyond(function, is_tail_call ? frame : frame_of(at, code_at(at.pc))))
        return;
    uint32_t level = call_count;
    while (level > 0 && (calls[level - 1].function != function || calls[level - 1].frame < frame))
        level--;
    while (level > 0 && call_count >= level)
        end_call();
}

/* glibc stores it combined with a secret of the process by exclusive or, and on x86-64 rotated. */
static uint64_t disguised_sp(const jmp_buf place)
{
#if defined(__aarch64__)
    return place->__jmpbuf[13];
#else
    const uint64_t stored = (uint64_t)place->__jmpbuf[6];
    return stored >> 17 | stored << 47;
#endif
}

__attribute__((noinline)) static uint64_t callers_sp(void)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

__attribute__((noinline)) static uint64_t jump_secret(void)
{
    jmp_buf here;
    (void)_setjmp(here);
    return disguised_sp(here) ^ callers_sp();
}

static void end_calls_left_for(const jmp_buf place)
{
    if (inside_writer || producer.busy != 0 || !is_current())
        return;
    const uint64_t sp = disguised_sp(place) ^ jump_secret();
    end_calls_below(sp + 1);
    /* A function that calls setjmp is never inlined, so the jump leaves all that is inlined in it.
     */
    while (call_count > 1 && calls[call_count - 1].sp <= sp &&
           calls[call_count - 1].frame == calls[call_count - 2].frame)
        end_call();
}

/* By their symbols, since the headers may rename one to another. */
#define HOOK_JUMP(name)                                                                 \
    HOOK void hook_##name(jmp_buf place, int value) __asm__(#name);                     \
    DECLARE_NEXT(name);                                                                 \
    void hook_##name(jmp_buf place, int value)                                          \
    {                                                                                   \
        wait_abandon();                                                                 \
        if (place->__mask_was_saved == 0)                                               \
            sampling_leave_handlers();                                                  \
        end_calls_left_for(place);                                                      \
        ((__typeof__(&hook_##name))next_definition(&next_##name, #name))(place, value); \
    }

HOOK_JUMP(longjmp)
HOOK_JUMP(_longjmp)
HOOK_JUMP(siglongjmp)
HOOK_JUMP(__longjmp_chk)
