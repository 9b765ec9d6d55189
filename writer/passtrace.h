/* passtrace: record which pass, or which function, spent the time and the memory.
 *
 * Every call is safe on any thread, before start, after stop and in destructors, and keeps errno.
 * A signal handler may call passtrace_begin, passtrace_begin_detail, passtrace_end,
 * passtrace_mark, passtrace_alloc, passtrace_free and passtrace_depth, with names interned
 * beforehand; in a forked child, only once the child has recorded an event outside a handler.
 * An event that interrupts another on its thread is dropped and counted.
 *
 * Compile with -DPASSTRACE_DISABLE to remove every call; the library is then not needed. */
#ifndef PASSTRACE_H
#define PASSTRACE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An interned string; 0 is none. */
typedef uint32_t passtrace_name;

/* What a thread does when its ring is full. */
enum {
    PASSTRACE_ON_FULL_DEFAULT = 0,
    PASSTRACE_ON_FULL_DROP = 1,
    PASSTRACE_ON_FULL_BLOCK = 2,
};

/* A field left at zero takes its value from the environment variable named beside it. */
typedef struct passtrace_options {
    size_t size;        /* sizeof(passtrace_options), so that the struct can grow */
    const char *file;   /* PASSTRACE_FILE: where to record; %p is the pid */
    int on_full;        /* PASSTRACE_ON_FULL: drop, unless set */
    uint64_t ring_size; /* PASSTRACE_RING_SIZE: bytes of ring per thread */
} passtrace_options;

#ifndef PASSTRACE_DISABLE

#define PASSTRACE_API __attribute__((visibility("default")))

/* Starts recording; NULL takes every option from the environment. Without a file nothing is
 * recorded and the result is 0. An existing trace is kept: the new one gets a numbered name.
 * Returns 0 or -errno; -EALREADY if this process is recording. */
PASSTRACE_API int passtrace_start(const passtrace_options *options);

/* Returns once every event recorded so far is in the trace file. 0 or -errno. */
PASSTRACE_API int passtrace_flush(void);

/* Flushes and ends the recording, as exit does. 0, or the -errno of the first failed write. */
PASSTRACE_API int passtrace_stop(void);

/* Copies the text. Equal texts give one name, valid before start and across restarts. */
PASSTRACE_API passtrace_name passtrace_intern(const char *text);

/* Names the calling thread in the trace. The default is the name that the kernel has for it. */
PASSTRACE_API void passtrace_thread_name(const char *name);

/* Spans nest per thread. The detail (the file, function or request) is copied. */
PASSTRACE_API void passtrace_begin(passtrace_name name);
PASSTRACE_API void passtrace_begin_detail(passtrace_name name, const char *detail);
PASSTRACE_API void passtrace_end(void);

/* A point in time. */
PASSTRACE_API void passtrace_mark(passtrace_name name);

/* Take the depth before setjmp or try; unwinding to it ends every span begun since. */
PASSTRACE_API unsigned passtrace_depth(void);
PASSTRACE_API void passtrace_unwind(unsigned depth);

/* Charged to the thread's innermost open span. Report a block after getting it, and its release
 * before giving it back, so that the order holds when another thread reuses the address. */
PASSTRACE_API void passtrace_alloc(const void *address, size_t size);
PASSTRACE_API void passtrace_free(const void *address);

/* For the macros below. */
PASSTRACE_API extern int passtrace_recording;
PASSTRACE_API unsigned passtrace_scope_begin(passtrace_name *cache, const char *text);
PASSTRACE_API void passtrace_scope_end(unsigned scope);

/* Relaxed: only a hint; the library checks again. */
#define PASSTRACE_RECORDING() (__atomic_load_n(&passtrace_recording, __ATOMIC_RELAXED) != 0)

/* While nothing is recorded these cost one test, and do not evaluate their arguments. */
#define PASSTRACE_IF_RECORDING(call) (PASSTRACE_RECORDING() ? (call) : (void)0)
#define passtrace_begin(name) PASSTRACE_IF_RECORDING((passtrace_begin)(name))
#define passtrace_begin_detail(name, detail) \
    PASSTRACE_IF_RECORDING((passtrace_begin_detail)(name, detail))
#define passtrace_end() PASSTRACE_IF_RECORDING((passtrace_end)())
#define passtrace_mark(name) PASSTRACE_IF_RECORDING((passtrace_mark)(name))
#define passtrace_alloc(address, size) PASSTRACE_IF_RECORDING((passtrace_alloc)(address, size))
#define passtrace_free(address) PASSTRACE_IF_RECORDING((passtrace_free)(address))

static inline void passtrace_scope_cleanup(const unsigned *scope)
{
    if (*scope != 0)
        passtrace_scope_end(*scope);
}

/* A span from here to the end of the block, however the block is left (but for longjmp). */
#define PASSTRACE_SCOPE(literal) PASSTRACE_SCOPE_NUMBERED(literal, __COUNTER__)
#define PASSTRACE_SCOPE_NUMBERED(literal, number) PASSTRACE_SCOPE_DECLARE(literal, number)
#define PASSTRACE_SCOPE_DECLARE(literal, number)                                            \
    static passtrace_name passtrace_name_##number;                                          \
    __attribute__((cleanup(passtrace_scope_cleanup), unused))                               \
    const unsigned passtrace_scope_##number =                                               \
        PASSTRACE_RECORDING() ? passtrace_scope_begin(&passtrace_name_##number, "" literal) \
                              : 0

#else /* PASSTRACE_DISABLE */

/* Arguments are checked and count as used, but are not evaluated. */
#define PASSTRACE_IGNORE(argument) ((void)(0 && (argument)))

static inline int passtrace_start(const passtrace_options *options)
{
    (void)options;
    return 0;
}
static inline int passtrace_flush(void)
{
    return 0;
}
static inline int passtrace_stop(void)
{
    return 0;
}
static inline passtrace_name passtrace_intern(const char *text)
{
    (void)text;
    return 0;
}
static inline unsigned passtrace_depth(void)
{
    return 0;
}

#define PASSTRACE_RECORDING() 0
#define PASSTRACE_SCOPE(literal) ((void)"" literal)
#define passtrace_thread_name(name) PASSTRACE_IGNORE((uintptr_t)(name))
#define passtrace_begin(name) PASSTRACE_IGNORE(name)
#define passtrace_begin_detail(name, detail) PASSTRACE_IGNORE((name) + (uintptr_t)(detail))
#define passtrace_end() ((void)0)
#define passtrace_mark(name) PASSTRACE_IGNORE(name)
#define passtrace_unwind(depth) PASSTRACE_IGNORE(depth)
#define passtrace_alloc(address, size) PASSTRACE_IGNORE((uintptr_t)(address) + (size))
#define passtrace_free(address) PASSTRACE_IGNORE((uintptr_t)(address))

#endif /* PASSTRACE_DISABLE */

#ifdef __cplusplus
}
#endif

#endif
