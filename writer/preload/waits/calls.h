/* The blocking functions that are hooked. Each takes at most six integers or pointers and returns
 * one, so one wrapper serves all without knowing their types. */
#ifndef WRITER_PRELOAD_WAITS_CALLS_H
#define WRITER_PRELOAD_WAITS_CALLS_H

#include "writer/preload/waits/waiting.h"

#define WORD_PARAMETERS long a, long b, long c, long d, long e, long f
#define WORD_ARGUMENTS a, b, c, d, e, f
typedef long blocking_function(WORD_PARAMETERS);

/* Never NULL: what nothing defines fails with ENOSYS. */
blocking_function *find_blocking_function(void *_Atomic *cache, const char *symbol);

static inline blocking_function *next_blocking(void *_Atomic *cache, const char *symbol)
{
    void *found = atomic_load_explicit(cache, memory_order_relaxed); /* see next_definition() */
    return found != NULL ? (blocking_function *)found : find_blocking_function(cache, symbol);
}

long call_watched(WORD_PARAMETERS, blocking_function *next, const struct blocking_call *call,
                  int32_t holder);

/* Defines `hook`, which stands for `symbol` and is watched when `may_block` holds of the arguments
 * a to f. Whatever is not watched is a tail call. The first call goes apart, so that the others
 * save no registers for it. */
#define WRAPPER(hook, symbol, shown_name, does_work, may_block)                                   \
    static void *_Atomic next_of_##hook;                                                          \
    static inline                                                                                 \
        __attribute__((always_inline)) long pass_##hook(WORD_PARAMETERS, blocking_function *next) \
    {                                                                                             \
        static const struct blocking_call call = {shown_name, does_work};                         \
        return preload_settings.shortest_wait != 0 && (may_block) && sees_waits()                 \
                   ? call_watched(WORD_ARGUMENTS, next, &call, 0)                                 \
                   : next(WORD_ARGUMENTS);                                                        \
    }                                                                                             \
    static __attribute__((noinline, cold)) long first_##hook(WORD_PARAMETERS)                     \
    {                                                                                             \
        return pass_##hook(WORD_ARGUMENTS, find_blocking_function(&next_of_##hook, symbol));      \
    }                                                                                             \
    long hook(WORD_PARAMETERS)                                                                    \
    {                                                                                             \
        /* Relaxed: see next_definition(). */                                                     \
        void *next = atomic_load_explicit(&next_of_##hook, memory_order_relaxed);                 \
        return next != NULL ? pass_##hook(WORD_ARGUMENTS, (blocking_function *)next)              \
                            : first_##hook(WORD_ARGUMENTS);                                       \
    }

#define BLOCKING(symbol, shown_name, does_work, may_block) \
    HOOK blocking_function hook_##symbol __asm__(#symbol); \
    WRAPPER(hook_##symbol, #symbol, shown_name, does_work, may_block)

#define SLEEPS_IF(symbol, may_block) BLOCKING(symbol, #symbol, false, may_block)
#define SLEEPS(symbol) SLEEPS_IF(symbol, true)

/* syscall(SYS_futex, ...), through which Rust and others block. */
bool futex_may_block(long operation);
extern const struct blocking_call futex_call;

#endif
