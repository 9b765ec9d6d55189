/* What the preload library's hooks share. */
#ifndef WRITER_PRELOAD_PRELOAD_H
#define WRITER_PRELOAD_PRELOAD_H

#include "writer/core/recording.h"
#include "writer/library/lifecycle.h"

#define HOOK __attribute__((visibility("default")))

/* The next definition of a hooked function, looked up once and kept in `*cache`. NULL if there is
 * none, or if the lookup itself is what called the hook. */
void *next_definition_slow(void *_Atomic *cache, const char *name);

static inline void *next_definition(void *_Atomic *cache, const char *name)
{
    /* Relaxed: every thread finds the same address, of code that is already loaded. */
    void *found = atomic_load_explicit(cache, memory_order_relaxed);
    return __builtin_expect(found != NULL, 1) ? found : next_definition_slow(cache, name);
}

#define NEXT(function) ((__typeof__(&(function)))next_definition(&next_##function, #function))

/* Looks it up while loading. Later, dlsym would wipe an error that the host has yet to get from
 * dlerror, and it is not safe in a signal handler or in a child of vfork. */
#define DECLARE_NEXT(function)                                     \
    static void *_Atomic next_##function;                          \
    __attribute__((constructor)) static void find_##function(void) \
    {                                                              \
        next_definition(&next_##function, #function);              \
    }                                                              \
    static void find_##function(void)

enum preload_state {
    PRELOAD_UNSTARTED,
    PRELOAD_IDLE, /* nothing to record, or no allocations */
    PRELOAD_COUNTING,
};

extern _Atomic int preload_state;

/* Set once, before anything is recorded. */
extern struct preload_settings {
    enum alloc_mode alloc_mode;
    uint64_t sample_bytes;
    uint64_t function_depth;
} preload_settings;

/* Starts a trace with the settings that preload_start() found. Keeps errno. */
void preload_begin_recording(void);

/* Whether this call of an allocator is the host's own, and is to be recorded. */
static inline bool sees_allocations(void)
{
    if (inside_writer)
        return false;
    /* Relaxed: the recording itself is published by its generation. */
    if (atomic_load_explicit(&preload_state, memory_order_relaxed) == PRELOAD_UNSTARTED)
        preload_start();
    return atomic_load_explicit(&preload_state, memory_order_relaxed) == PRELOAD_COUNTING;
}

/* An operator new may take its block from malloc, or may not, and may throw. So it does not hide
 * the calls beneath it: it tells them the size that was asked for, and records the block itself
 * only if they did not. */
struct pending_new {
    size_t size;
    size_t slack; /* how much more than `size` the block may have been rounded up to; 0: no new */
    const void *recorded;
};

extern THREAD_LOCAL struct pending_new pending_new;

#endif
