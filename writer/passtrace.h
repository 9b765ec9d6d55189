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
    const char
        *ring_dir;     /* PASSTRACE_RING_DIR: where the ring file goes, if not beside the trace */
    uint64_t max_size; /* PASSTRACE_MAX_SIZE: keep only the newest so many bytes */
    uint64_t dir_max_size; /* PASSTRACE_DIR_MAX_SIZE: remove older traces to stay within this */
} passtrace_options;

/* Tells GCC that a block is never read, or it warns about fresh memory being uninitialized. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define PASSTRACE_ADDRESS(position) __attribute__((access(none, position)))
#else
#define PASSTRACE_ADDRESS(position)
#endif

#ifndef PASSTRACE_DISABLE

#if __has_attribute(noplt)
#define PASSTRACE_API __attribute__((visibility("default"), noplt))
#else
#define PASSTRACE_API __attribute__((visibility("default")))
#endif

/* Starts recording; NULL takes every option from the environment. Without a file nothing is
 * recorded and the result is 0. An existing trace is kept: the new one gets a numbered name.
 * Returns 0 or -errno; -EALREADY if this process is recording. */
PASSTRACE_API int passtrace_start(const passtrace_options *options);

/* Returns once every event recorded so far is in the trace file. 0 or -errno. */
PASSTRACE_API int passtrace_flush(void);

/* Flushes and ends the recording, as exit does. 0, or the -errno of the first failed write. */
PASSTRACE_API int passtrace_stop(void);

/* Saves all that the trace holds now to one new file, named like `options.file`, while recording
 * goes on. 0 or -errno; -ENODATA if nothing is being recorded. */
PASSTRACE_API int passtrace_snapshot(const char *file);

/* Gives this and every later recording a label, such as a version. 0 or -errno. */
PASSTRACE_API int passtrace_label(const char *key, const char *value);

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
PASSTRACE_API PASSTRACE_ADDRESS(1) void passtrace_alloc(const void *address, size_t size);
PASSTRACE_API PASSTRACE_ADDRESS(1) void passtrace_free(const void *address);

/* For the macros below. */
extern __attribute__((visibility("default"))) int passtrace_recording;
PASSTRACE_API unsigned passtrace_scope_begin(passtrace_name *cache, const char *text);
PASSTRACE_API void passtrace_scope_end(unsigned scope);

/* Relaxed: only a hint; the library checks again. */
#define PASSTRACE_RECORDING() (__atomic_load_n(&passtrace_recording, __ATOMIC_RELAXED) != 0)

/* While nothing is recorded these cost one test. Arguments are evaluated once either way. */
#define PASSTRACE_GUARDED(function, parameters, arguments) \
    static inline void function##_guarded parameters       \
    {                                                      \
        if (PASSTRACE_RECORDING())                         \
            function arguments;                            \
    }
PASSTRACE_GUARDED(passtrace_begin, (passtrace_name name), (name))
PASSTRACE_GUARDED(passtrace_begin_detail, (passtrace_name name, const char *text), (name, text))
PASSTRACE_GUARDED(passtrace_end, (void), ())
PASSTRACE_GUARDED(passtrace_mark, (passtrace_name name), (name))
PASSTRACE_ADDRESS(1)
PASSTRACE_GUARDED(passtrace_alloc, (const void *address, size_t size), (address, size))
PASSTRACE_ADDRESS(1)
PASSTRACE_GUARDED(passtrace_free, (const void *address), (address))
#define passtrace_begin(...) passtrace_begin_guarded(__VA_ARGS__)
#define passtrace_begin_detail(...) passtrace_begin_detail_guarded(__VA_ARGS__)
#define passtrace_end() passtrace_end_guarded()
#define passtrace_mark(...) passtrace_mark_guarded(__VA_ARGS__)
#define passtrace_alloc(...) passtrace_alloc_guarded(__VA_ARGS__)
#define passtrace_free(...) passtrace_free_guarded(__VA_ARGS__)

static inline void passtrace_scope_cleanup(const unsigned *scope)
{
    if (*scope != 0)
        passtrace_scope_end(*scope);
}

/* A span from here to the end of the block, however the block is left (but for longjmp). */
#define PASSTRACE_SCOPE(literal) PASSTRACE_SCOPE_NUMBERED(literal, __COUNTER__)
#define PASSTRACE_SCOPE_NUMBERED(literal, number) PASSTRACE_SCOPE_DECLARE(literal, number)
#define PASSTRACE_SCOPE_DECLARE(literal, number)              \
    static passtrace_name passtrace_name_##number;            \
    __attribute__((cleanup(passtrace_scope_cleanup), unused)) \
    const unsigned passtrace_scope_##number =                 \
        PASSTRACE_RECORDING() ? passtrace_scope_begin(&passtrace_name_##number, "" literal) : 0

#else /* PASSTRACE_DISABLE */

#define PASSTRACE_UNUSED __attribute__((unused))
#define PASSTRACE_NOTHING(function, parameters) \
    static inline void function parameters      \
    {                                           \
    }
#define PASSTRACE_ZERO(type, function, parameters) \
    static inline type function parameters         \
    {                                              \
        return 0;                                  \
    }
PASSTRACE_ZERO(int, passtrace_start, (const passtrace_options *options PASSTRACE_UNUSED))
PASSTRACE_ZERO(int, passtrace_flush, (void))
PASSTRACE_ZERO(int, passtrace_stop, (void))
PASSTRACE_ZERO(int, passtrace_snapshot, (const char *file PASSTRACE_UNUSED))
PASSTRACE_ZERO(int, passtrace_label,
               (const char *key PASSTRACE_UNUSED, const char *value PASSTRACE_UNUSED))
PASSTRACE_ZERO(passtrace_name, passtrace_intern, (const char *text PASSTRACE_UNUSED))
PASSTRACE_ZERO(unsigned, passtrace_depth, (void))
PASSTRACE_NOTHING(passtrace_thread_name, (const char *name PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_begin, (passtrace_name name PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_begin_detail,
                  (passtrace_name name PASSTRACE_UNUSED, const char *detail PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_end, (void))
PASSTRACE_NOTHING(passtrace_mark, (passtrace_name name PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_unwind, (unsigned depth PASSTRACE_UNUSED))
PASSTRACE_ADDRESS(1)
PASSTRACE_NOTHING(passtrace_alloc,
                  (const void *address PASSTRACE_UNUSED, size_t size PASSTRACE_UNUSED))
PASSTRACE_ADDRESS(1)
PASSTRACE_NOTHING(passtrace_free, (const void *address PASSTRACE_UNUSED))
#define PASSTRACE_RECORDING() 0
#define PASSTRACE_SCOPE(literal) ((void)"" literal)

#endif /* PASSTRACE_DISABLE */

#ifdef __cplusplus
}
#endif

#endif
