/* A span for each call of a function built with -finstrument-functions. Its name holds the
 * function's module and offset, for the analyzer to look up. */
#include "format/buffer.h"
#include "writer/core/producer.h"
#include "writer/preload/code_cache.h"
#include "writer/preload/preload.h"

struct call {
    const void *function;
    uintptr_t frame; /* ours, when it was entered: lower for each call deeper */
};

/* Kept by lane, since thread-local data comes out of a thread's own stack. */
static struct call *calls_of_lane[MAX_LANES];
static THREAD_LOCAL struct call *calls;
static THREAD_LOCAL uint32_t calls_generation;
static THREAD_LOCAL uint32_t call_count;
static THREAD_LOCAL uint64_t calls_beyond;

static bool get_calls(void)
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
    calls_beyond = 0;
    return calls != NULL;
}

/* The calls of an earlier recording, as before a fork, are forgotten. */
static bool is_current(void)
{
    return calls != NULL && calls_generation == producer.generation;
}

static void end_call(void)
{
    call_count--;
    if (!producer_try_span(TAG_END, 0))
        producer_emit_plain(TAG_END, 0);
}

HOOK void __cyg_profile_func_enter(void *function, void *call_site);
HOOK void __cyg_profile_func_exit(void *function, void *call_site);

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    if (inside_writer || producer.busy != 0 || (!is_current() && !get_calls()))
        return;
    /* Calls that were left by longjmp, or by an exception, have had no exit. */
    const uintptr_t frame = STACK_FRAME();
    for (; call_count > 0 && calls[call_count - 1].frame < frame; calls_beyond = 0)
        end_call();
    if (call_count == preload_settings.function_depth) {
        if (calls_beyond++ == 0)
            count_loss(LOSS_CALLS_TOO_DEEP, 1);
        return;
    }
    const struct code *code = code_at((uintptr_t)function | FUNCTION_KEY);
    const uint32_t name = code != NULL ? code->id : NAME_UNKNOWN;
    /* Twice: a signal handler may use the slot before it is counted, and look at it after. */
    calls[call_count] = (struct call){function, frame};
    atomic_signal_fence(memory_order_seq_cst);
    call_count++;
    atomic_signal_fence(memory_order_seq_cst);
    calls[call_count - 1] = (struct call){function, frame};
    if (!producer_try_span(TAG_BEGIN, name))
        producer_emit_plain(TAG_BEGIN, name);
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    if (inside_writer || producer.busy != 0 || !is_current() || call_count == 0)
        return;
    if (calls_beyond > 0 && STACK_FRAME() <= calls[call_count - 1].frame) {
        calls_beyond--;
        return;
    }
    calls_beyond = 0;
    uint32_t level = call_count;
    while (level > 0 && calls[level - 1].function != function)
        level--;
    while (level > 0 && call_count >= level)
        end_call();
}
