#include "writer/preload/unwind.h"

#include "writer/preload/code_cache.h"
#include "writer/producer.h"
#include "writer/stacks/table.h"

#include <errno.h>
#include <string.h>

enum {
    FRAMES_OF_A_DEEPER_STACK = 64,
    LOWEST_CODE = 4096,
    MAX_FRAME_BYTES = 64 << 20,
};

/* The last stack, most of which the next one shares. Both arrays are filled from their ends, which
 * hold the outermost frame. It is kept by lane, since thread-local data comes out of a thread's own
 * stack, which may be tiny. */
struct last_stack {
    uint32_t generation;
    uint32_t count;
    uint32_t frames[MAX_STACK_FRAMES];
    uint32_t stacks[MAX_STACK_FRAMES];
    uint32_t walked[MAX_STACK_FRAMES]; /* the new one, innermost first */
};

static struct last_stack last_stacks[MAX_LANES];

struct registers {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
};

static uint64_t word_at(uint64_t address)
{
    return *(const uint64_t *)address;
}

static uint64_t without_signature(uint64_t address)
{
#if defined(__aarch64__)
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link)); /* xpaclri */
    return link;
#else
    return address;
#endif
}

/* False at the outermost frame, and wherever the stack does not look like one. */
static bool step_out(struct registers *at, const struct unwind_rule *rule)
{
    uint64_t caller_sp = at->sp + (uint64_t)rule->offset;
    if (__builtin_expect(rule->base != BASE_SP, 0)) {
        if (rule->base == BASE_UNKNOWN || at->fp - at->sp > MAX_FRAME_BYTES)
            return false;
        caller_sp = at->fp + (uint64_t)rule->offset;
        if (rule->base == BASE_STORED_AT_FP)
            caller_sp = word_at(caller_sp);
    }
    if (caller_sp - at->sp - 1 > MAX_FRAME_BYTES)
        return false;
    if (rule->fp_at != 0)
        at->fp =
            word_at(rule->base == BASE_STORED_AT_FP ? at->fp : caller_sp + (uint64_t)rule->fp_at);
    at->pc = without_signature(word_at(caller_sp + (uint64_t)rule->return_at));
    at->sp = caller_sp;
    return at->pc - LOWEST_CODE < FUNCTION_KEY - LOWEST_CODE;
}

/* A stack that is too deep keeps its innermost frames, under frame 0 for the rest. */
static uint32_t walk(struct registers at, uint32_t *frames)
{
    uint32_t count = 0;
    for (const struct code *code; (code = code_at(at.pc)) != NULL;) {
        frames[count] = code->id;
        count += !code->is_ours;
        if (!step_out(&at, &code->rule))
            break;
        if (count == MAX_STACK_FRAMES) {
            frames[FRAMES_OF_A_DEEPER_STACK] = 0;
            return FRAMES_OF_A_DEEPER_STACK + 1;
        }
    }
    return count;
}

static uint32_t intern(struct last_stack *last, uint32_t count)
{
    const uint32_t *walked = last->walked;
    const uint32_t first = MAX_STACK_FRAMES - count;
    const uint32_t most = last->count < count ? last->count : count;
    uint32_t fresh = count;
    while (count - fresh < most && walked[fresh - 1] == last->frames[first + fresh - 1])
        fresh--;
    const uint32_t caller = fresh < count ? last->stacks[first + fresh] : 0;
    const uint32_t stack = stack_extend(caller, walked, fresh, &last->stacks[first]);
    memcpy(&last->frames[first], walked, fresh * sizeof *walked);
    last->count = stack != 0 ? count : count - fresh;
    return stack != 0 || count == 0 ? stack : stack_of_innermost(walked, count);
}

__attribute__((noinline)) uint32_t current_stack(void)
{
    if (producer.lane == NULL || producer.generation != current_generation())
        producer_join();
    if (producer.lane == NULL)
        return 0;
    struct last_stack *last = &last_stacks[producer.lane - the_recording()->lanes];
    if (last->generation != producer.generation)
        last->count = 0;
    last->generation = producer.generation;

    const int saved_errno = errno;
    const struct registers caller = {
        .pc = without_signature((uintptr_t)__builtin_return_address(0)),
        .sp = (uintptr_t)__builtin_dwarf_cfa(),
        .fp = word_at((uintptr_t)__builtin_frame_address(0)),
    };
    const uint32_t stack = intern(last, walk(caller, last->walked));
    errno = saved_errno;
    return stack;
}
