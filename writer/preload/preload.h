/* What the preload library's hooks share. */
#ifndef WRITER_PRELOAD_PRELOAD_H
#define WRITER_PRELOAD_PRELOAD_H

#include "writer/core/recording.h"
#include "writer/library/lifecycle.h"

#define HOOK __attribute__((visibility("default")))

/* The next definition of a hooked function, looked up once and kept in `*cache`. NULL if there is
 * none. Safe at any time: before the C library is set up, in a signal handler, and after vfork. */
void *next_definition_slow(void *_Atomic *cache, const char *name);

static inline void *next_definition(void *_Atomic *cache, const char *name)
{
    /* Relaxed: every thread finds the same address, of code that is already loaded. */
    void *found = atomic_load_explicit(cache, memory_order_relaxed);
    return __builtin_expect(found != NULL, 1) ? found : next_definition_slow(cache, name);
}

#define NEXT(function) ((__typeof__(&(function)))next_definition(&next_##function, #function))

#define DECLARE_NEXT(function) static void *_Atomic next_##function

enum preload_state {
    PRELOAD_UNSTARTED,
    PRELOAD_IDLE, /* nothing to record, or no allocations */
    PRELOAD_COUNTING,
    PRELOAD_RESTING, /* paused, or turned off for now */
};

extern _Atomic int preload_state;

/* The waits' hooks record nothing, but look for a new tuning. */
#define WAITS_REST INT64_C(-1)

/* Set before anything is recorded. Only tuning.c changes them later, a word at a time, and a hook
 * works with any mixture of old and new. */
extern __attribute__((visibility("hidden"))) struct preload_settings {
    enum alloc_mode alloc_mode;
    uint64_t sample_bytes;
    uint64_t unsampled_below; /* `sample_bytes` while allocations are being sampled, or else 0 */
    uint64_t function_depth;
    int64_t shortest_wait;      /* in nanoseconds; 0: no waits are recorded; or WAITS_REST */
    uint64_t cpu_hz;            /* 0: no CPU samples, for good */
    bool has_only_exact_blocks; /* the mode has always been counts or stacks */
    bool allocations_rest;
    bool sampler_rests;
    bool has_sanitizer;
} preload_settings;

/* Starts a trace with the settings that preload_start() found. Keeps errno. */
void preload_begin_recording(void);

/* Whether this call of an allocator is the host's own, and is to be recorded. */
static inline bool sees_allocations(void)
{
    if (inside_writer)
        return false;
    /* Relaxed: the recording itself is published by its generation. */
    const int state = atomic_load_explicit(&preload_state, memory_order_relaxed);
    if (state == PRELOAD_COUNTING)
        return true;
    if (state == PRELOAD_UNSTARTED)
        preload_start();
    else if (state == PRELOAD_RESTING)
        follow_tuning();
    return atomic_load_explicit(&preload_state, memory_order_relaxed) == PRELOAD_COUNTING;
}

#endif
