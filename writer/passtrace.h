/* passtrace: record which pass, or which function, spent the time and the memory.
 *
 * Every call is safe on any thread, before start, after stop and in destructors, and keeps errno.
 * A signal handler may call passtrace_begin, passtrace_begin_detail, passtrace_end,
 * passtrace_mark, passtrace_alloc, passtrace_free, passtrace_depth and the calls for arguments and
 * requests, with names interned beforehand; in a forked child, only once the child has recorded an
 * event outside a handler. An event that interrupts another on its thread is dropped and counted.
 * A child that is forked in a handler which interrupted an event must not return from it.
 *
 * Compile with -DPASSTRACE_DISABLE to remove every call; the library is then not needed. */
#ifndef PASSTRACE_H
#define PASSTRACE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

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

/* Names that need no interning: the usual passes, and the counters of a functional runtime. Each
 * is what passtrace_intern gives for its lower-case spelling, such as "typing". */
enum {
    PASSTRACE_TYPING = 2,
    PASSTRACE_TRANSL = 3,
    PASSTRACE_GENERATE = 4,
    PASSTRACE_CLOSURES_CREATED = 5,
    PASSTRACE_PAPS_CREATED = 6,       /* partial applications built */
    PASSTRACE_EXACT_CALLS = 7,        /* of a closure, with all its arguments */
    PASSTRACE_UNDER_APPLICATIONS = 8, /* with too few */
    PASSTRACE_OVER_APPLICATIONS = 9,  /* with too many */
    PASSTRACE_TAIL_CALLS = 10,        /* calls, counted elsewhere too, that reused their frame */
    PASSTRACE_DIRECT_CALLS = 11,      /* of a function known when compiling */
    PASSTRACE_BUILTIN_CALLS = 12,
    PASSTRACE_PEAK_STACK_DEPTH = 13, /* for passtrace_peak; the others are for passtrace_count */
};

/* A pass's flag: print it in one row with its latest sibling of the same name. */
enum {
    PASSTRACE_ACCUMULATE = 1
};

enum {
    PASSTRACE_COLUMN_TIME = 1 << 0,
    PASSTRACE_COLUMN_ALLOC = 1 << 1,
    PASSTRACE_COLUMN_TOP_HEAP = 1 << 2,
    PASSTRACE_COLUMN_ABS_TOP_HEAP = 1 << 3,
    PASSTRACE_COLUMNS_ALL = (1 << 4) - 1, /* OCaml's four */
    PASSTRACE_COLUMN_CPU = 1 << 4,
    PASSTRACE_COLUMN_USER = 1 << 5,
    PASSTRACE_COLUMN_IDLE = 1 << 6,
    PASSTRACE_COLUMN_GC = 1 << 7,
    PASSTRACE_COLUMN_RETAINED = 1 << 8,
    PASSTRACE_COLUMN_TASK_TIME = 1 << 9,
    PASSTRACE_COLUMN_TASK_CPU = 1 << 10,
    PASSTRACE_COLUMN_TASK_ALLOC = 1 << 11,
    PASSTRACE_COLUMNS_FULL = (1 << 12) - 1,
};

/* What the time column measures. */
enum {
    PASSTRACE_TIME_WALL = 0,
    PASSTRACE_TIME_PROCESS_CPU = 1, /* of all threads and of finished children, as in OCaml */
};

/* A runtime's own figures. Each arrives as -1, which means unknown; set those that you know. */
typedef struct passtrace_heap_sample {
    size_t size;             /* of this struct, as the library knows it */
    int64_t allocated_bytes; /* so far, freed or not */
    int64_t heap_bytes;      /* in use now */
    int64_t top_heap_bytes;  /* the high-water mark; by default the largest heap_bytes seen */
    int64_t gc_ns;           /* time in collections so far; by default from the reported ones */
} passtrace_heap_sample;

/* Called at both ends of each pass and task, on its thread. It must not begin a pass itself. */
typedef void passtrace_probe(passtrace_heap_sample *sample, void *context);

/* Called just before a pass (`before` is 1) and just after it (0), outside its measurements. */
typedef void passtrace_hook(passtrace_name pass, int before, void *context);

/* Work for a pass. Copy it freely; it is never freed, and its fields are private. */
typedef struct passtrace_task {
    uint64_t id;
    uint64_t pass;
    passtrace_name purpose;
    passtrace_name pass_name;
    uint32_t row;
    uint32_t resets;
} passtrace_task;

/* A function and its argument, to be run as a task by passtrace_job_run. */
typedef struct passtrace_job {
    passtrace_task task;
    void *(*function)(void *argument);
    void *argument;
} passtrace_job;

/* A collection's flag: it stopped only the calling thread, not the whole process. */
enum {
    PASSTRACE_GC_THIS_THREAD = 1
};

/* An arena or a collected heap. */
typedef uint32_t passtrace_heap;

/* A heap's flag: its memory comes from malloc, and is not counted again where malloc is seen. */
enum {
    PASSTRACE_HEAP_FROM_MALLOC = 1
};

/* A place in a runtime's own source. */
typedef struct passtrace_frame {
    passtrace_name function;
    passtrace_name file; /* 0: unknown */
    uint32_t line;       /* 0: unknown */
} passtrace_frame;

/* One block that a runtime has sampled, and all the allocation that it stands for. */
typedef struct passtrace_sample {
    size_t size;         /* sizeof(passtrace_sample) */
    const void *address; /* anything unique among live samples; NULL if its release is not told */
    uint64_t bytes;
    uint64_t objects;
    const passtrace_frame *frames; /* its call stack, innermost first */
    size_t frame_count;
} passtrace_sample;

/* Under -finstrument-functions these are not to be spans themselves. */
#define PASSTRACE_INLINE static inline __attribute__((no_instrument_function))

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

/* Asks for a snapshot of the seconds around now, beside the trace, and returns at once. The rate
 * and the budget of PASSTRACE_TRIGGER hold. Safe in a signal handler. */
PASSTRACE_API void passtrace_trigger(passtrace_name reason);

/* From now on a fatal signal is recorded, with its stack, as PASSTRACE_CRASHES=on asks from the
 * start. The program's own handlers still run; call it again after installing one. */
PASSTRACE_API void passtrace_catch_crashes(void);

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

/* Arguments of the innermost open span, at any time before it ends. A key's last value holds. The
 * text is copied. */
PASSTRACE_API void passtrace_arg_int(passtrace_name key, int64_t value);
PASSTRACE_API void passtrace_arg_real(passtrace_name key, double value);
PASSTRACE_API void passtrace_arg_text(passtrace_name key, const char *value);

/* A request: a span that may end on another thread. Its id is any number that no other open request
 * of the process has. A link says that the innermost span works for it, as do its begin and end. */
PASSTRACE_API void passtrace_async_begin(passtrace_name name, uint64_t id);
PASSTRACE_API void passtrace_async_end(uint64_t id);
PASSTRACE_API void passtrace_link(uint64_t id);

/* Spans, passes and depths are this fiber's from here on; 0 is the thread itself. Switch away from
 * a fiber before another thread can resume it. */
PASSTRACE_API void passtrace_fiber_switch(uint64_t fiber);

/* Take the depth before setjmp or try; unwinding to it ends every span begun since. */
PASSTRACE_API unsigned passtrace_depth(void);
PASSTRACE_API void passtrace_unwind(unsigned depth);

/* Charged to the thread's innermost open span. Report a block after getting it, and its release
 * before giving it back, so that the order holds when another thread reuses the address. */
PASSTRACE_API PASSTRACE_ADDRESS(1) void passtrace_alloc(const void *address, size_t size);
PASSTRACE_API PASSTRACE_ADDRESS(1) void passtrace_free(const void *address);

/* Passes: spans that also measure CPU time and the heap. They work without a trace too. End one
 * with passtrace_pass_end or passtrace_unwind; either ends the spans left open inside it. */
PASSTRACE_API void passtrace_pass_begin(passtrace_name name, unsigned flags);
PASSTRACE_API void passtrace_pass_begin_detail(passtrace_name name, unsigned flags,
                                               const char *detail);
PASSTRACE_API void passtrace_pass_end(void);

/* Prints the passes that have ended, as OCaml's -dprofile does. Without a probe the heap's columns
 * are unknown here, and alloc is what the pass's own thread reported. */
PASSTRACE_API void passtrace_profile_print(FILE *out, unsigned columns);

/* Forgets them. The trace keeps every call. */
PASSTRACE_API void passtrace_profile_reset(void);

/* Writes a CSV header now, then a row as each pass, task and collection ends; NULL stops that. */
PASSTRACE_API void passtrace_profile_stream(FILE *out);

/* For a flag of your own: a list such as "time,alloc" (0 or -EINVAL), and text for --help. */
PASSTRACE_API int passtrace_columns_parse(const char *list, unsigned *columns);
PASSTRACE_API const char *passtrace_columns_help(void);

/* Set these three before the first pass. NULL removes a probe or a hook. `passes` has names with
 * commas between them, or is NULL for all. */
PASSTRACE_API void passtrace_profile_time(int time);
PASSTRACE_API void passtrace_profile_probe(passtrace_probe *probe, void *context);
PASSTRACE_API void passtrace_profile_hook(const char *passes, passtrace_hook *hook, void *context);

/* A probe for glibc's allocator. It walks the free lists, which can take milliseconds. */
PASSTRACE_API void passtrace_probe_glibc(passtrace_heap_sample *sample, void *unused);

/* Tasks: work done elsewhere for the pass that is open here. One may run in several pieces, on any
 * threads, also after its pass has ended. */
PASSTRACE_API passtrace_task passtrace_task_create(const char *purpose);
PASSTRACE_API void passtrace_task_begin(passtrace_task task);
PASSTRACE_API void passtrace_task_end(void);

/* Collections, charged to the passes that they interrupt. Times are those of passtrace_now, which
 * is CLOCK_MONOTONIC in nanoseconds. */
PASSTRACE_API void passtrace_gc_begin(passtrace_name pool, const char *cause, unsigned flags);
PASSTRACE_API void passtrace_gc_end(void);
PASSTRACE_API void passtrace_gc_report(passtrace_name pool, const char *cause, unsigned flags,
                                       int64_t start, int64_t end);
PASSTRACE_API int64_t passtrace_now(void);

/* Counters: a sum and a maximum, charged to the innermost span and cheap enough for every
 * instruction of an interpreter; and a level over time. A name keeps the kind of its first use. */
PASSTRACE_API void passtrace_count(passtrace_name name, int64_t delta);
PASSTRACE_API void passtrace_peak(passtrace_name name, int64_t value);
PASSTRACE_API void passtrace_level(passtrace_name name, int64_t value);

/* The sum or the maximum over all threads, or the last level, since the last reset; else 0.
 * They work without a trace, and a reset does not change the trace. */
PASSTRACE_API int64_t passtrace_counter_value(passtrace_name name);
PASSTRACE_API void passtrace_counters_reset(void);

/* Named heaps. Equal names give one heap, with the flags of the first. */
PASSTRACE_API passtrace_heap passtrace_heap_create(const char *name, unsigned flags);
PASSTRACE_API PASSTRACE_ADDRESS(2) void passtrace_heap_alloc(passtrace_heap heap,
                                                             const void *address, size_t size);
PASSTRACE_API PASSTRACE_ADDRESS(2) void passtrace_heap_free(passtrace_heap heap,
                                                            const void *address);

/* For bump allocators: objects without addresses. Freed bytes are taken from the newest. */
PASSTRACE_API void passtrace_heap_alloc_bulk(passtrace_heap heap, size_t bytes, size_t objects);
PASSTRACE_API void passtrace_heap_free_bulk(passtrace_heap heap, size_t bytes);

/* Frees all that is in the heap. It can be used again. */
PASSTRACE_API void passtrace_heap_release(passtrace_heap heap);

/* For a runtime that samples its heap: reports show these by function, as estimates. */
PASSTRACE_API void passtrace_heap_sample_alloc(passtrace_heap heap, const passtrace_sample *sample);
PASSTRACE_API PASSTRACE_ADDRESS(2) void passtrace_heap_sample_free(passtrace_heap heap,
                                                                   const void *address);

/* For the macros below. */
extern __attribute__((visibility("default"))) int passtrace_recording;
PASSTRACE_API unsigned passtrace_scope_begin(passtrace_name *cache, const char *text);
PASSTRACE_API unsigned passtrace_pass_scope_begin(passtrace_name name, unsigned flags);
PASSTRACE_API void passtrace_scope_end(unsigned scope);

/* Bit 0: a trace is being recorded. Bit 1: there are passes, which count allocations without one.
 * Relaxed: only a hint; the library checks again. */
#define PASSTRACE_WANTS(bits) \
    ((__atomic_load_n(&passtrace_recording, __ATOMIC_RELAXED) & (bits)) != 0)
#define PASSTRACE_RECORDING() PASSTRACE_WANTS(1)

/* While they are not wanted these cost one test. Arguments are evaluated once either way. */
#define PASSTRACE_GUARDED(bits, function, parameters, arguments) \
    PASSTRACE_INLINE void function##_guarded parameters          \
    {                                                            \
        if (PASSTRACE_WANTS(bits))                               \
            function arguments;                                  \
    }
PASSTRACE_GUARDED(1, passtrace_begin, (passtrace_name name), (name))
PASSTRACE_GUARDED(1, passtrace_begin_detail, (passtrace_name name, const char *text), (name, text))
PASSTRACE_GUARDED(1, passtrace_end, (void), ())
PASSTRACE_GUARDED(1, passtrace_mark, (passtrace_name name), (name))
PASSTRACE_GUARDED(1, passtrace_arg_int, (passtrace_name key, int64_t value), (key, value))
PASSTRACE_GUARDED(1, passtrace_arg_real, (passtrace_name key, double value), (key, value))
PASSTRACE_GUARDED(1, passtrace_arg_text, (passtrace_name key, const char *value), (key, value))
PASSTRACE_GUARDED(1, passtrace_async_begin, (passtrace_name name, uint64_t id), (name, id))
PASSTRACE_GUARDED(1, passtrace_async_end, (uint64_t id), (id))
PASSTRACE_GUARDED(1, passtrace_link, (uint64_t id), (id))
PASSTRACE_ADDRESS(1)
PASSTRACE_GUARDED(3, passtrace_alloc, (const void *address, size_t size), (address, size))
PASSTRACE_ADDRESS(1)
PASSTRACE_GUARDED(1, passtrace_free, (const void *address), (address))
#define passtrace_begin(...) passtrace_begin_guarded(__VA_ARGS__)
#define passtrace_begin_detail(...) passtrace_begin_detail_guarded(__VA_ARGS__)
#define passtrace_end() passtrace_end_guarded()
#define passtrace_mark(...) passtrace_mark_guarded(__VA_ARGS__)
#define passtrace_arg_int(...) passtrace_arg_int_guarded(__VA_ARGS__)
#define passtrace_arg_real(...) passtrace_arg_real_guarded(__VA_ARGS__)
#define passtrace_arg_text(...) passtrace_arg_text_guarded(__VA_ARGS__)
#define passtrace_async_begin(...) passtrace_async_begin_guarded(__VA_ARGS__)
#define passtrace_async_end(...) passtrace_async_end_guarded(__VA_ARGS__)
#define passtrace_link(...) passtrace_link_guarded(__VA_ARGS__)
#define passtrace_alloc(...) passtrace_alloc_guarded(__VA_ARGS__)
#define passtrace_free(...) passtrace_free_guarded(__VA_ARGS__)

PASSTRACE_INLINE void passtrace_scope_cleanup(const unsigned *scope)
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

/* A pass from here to the end of the block. */
#define PASSTRACE_PASS(name, flags) PASSTRACE_PASS_NUMBERED(name, flags, __COUNTER__)
#define PASSTRACE_PASS_NUMBERED(name, flags, number) PASSTRACE_PASS_DECLARE(name, flags, number)
#define PASSTRACE_PASS_DECLARE(name, flags, number)           \
    __attribute__((cleanup(passtrace_scope_cleanup), unused)) \
    const unsigned passtrace_scope_##number = passtrace_pass_scope_begin(name, flags)

/* A literal's name, interned the first time. Acquire and release pair with each other, so that the
 * name is defined before another thread uses it. */
#define PASSTRACE_NAME(literal)                                                               \
    __extension__({                                                                           \
        static passtrace_name passtrace_cache;                                                \
        passtrace_name passtrace_known = __atomic_load_n(&passtrace_cache, __ATOMIC_ACQUIRE); \
        if (passtrace_known == 0) {                                                           \
            passtrace_known = passtrace_intern("" literal);                                   \
            __atomic_store_n(&passtrace_cache, passtrace_known, __ATOMIC_RELEASE);            \
        }                                                                                     \
        passtrace_known;                                                                      \
    })

#else /* PASSTRACE_DISABLE */

#define PASSTRACE_UNUSED __attribute__((unused))
#define PASSTRACE_NOTHING(function, parameters) \
    PASSTRACE_INLINE void function parameters   \
    {                                           \
    }
#define PASSTRACE_ZERO(type, function, parameters) \
    PASSTRACE_INLINE type function parameters      \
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
PASSTRACE_NOTHING(passtrace_catch_crashes, (void))
PASSTRACE_NOTHING(passtrace_thread_name, (const char *name PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_begin, (passtrace_name name PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_begin_detail,
                  (passtrace_name name PASSTRACE_UNUSED, const char *detail PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_end, (void))
PASSTRACE_NOTHING(passtrace_mark, (passtrace_name name PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_arg_int,
                  (passtrace_name key PASSTRACE_UNUSED, int64_t value PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_arg_real,
                  (passtrace_name key PASSTRACE_UNUSED, double value PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_arg_text,
                  (passtrace_name key PASSTRACE_UNUSED, const char *value PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_async_begin,
                  (passtrace_name name PASSTRACE_UNUSED, uint64_t id PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_async_end, (uint64_t id PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_link, (uint64_t id PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_fiber_switch, (uint64_t fiber PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_trigger, (passtrace_name reason PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_unwind, (unsigned depth PASSTRACE_UNUSED))
PASSTRACE_ADDRESS(1)
PASSTRACE_NOTHING(passtrace_alloc,
                  (const void *address PASSTRACE_UNUSED, size_t size PASSTRACE_UNUSED))
PASSTRACE_ADDRESS(1)
PASSTRACE_NOTHING(passtrace_free, (const void *address PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_pass_begin,
                  (passtrace_name name PASSTRACE_UNUSED, unsigned flags PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_pass_begin_detail,
                  (passtrace_name name PASSTRACE_UNUSED, unsigned flags PASSTRACE_UNUSED,
                   const char *detail PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_pass_end, (void))
PASSTRACE_NOTHING(passtrace_profile_print,
                  (FILE * out PASSTRACE_UNUSED, unsigned columns PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_profile_reset, (void))
PASSTRACE_NOTHING(passtrace_profile_stream, (FILE * out PASSTRACE_UNUSED))
PASSTRACE_INLINE int passtrace_columns_parse(const char *list PASSTRACE_UNUSED, unsigned *columns)
{
    *columns = 0;
    return 0;
}
PASSTRACE_INLINE const char *passtrace_columns_help(void)
{
    return "";
}
PASSTRACE_NOTHING(passtrace_profile_time, (int time PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_profile_probe,
                  (passtrace_probe * probe PASSTRACE_UNUSED, void *context PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_profile_hook,
                  (const char *passes PASSTRACE_UNUSED, passtrace_hook *hook PASSTRACE_UNUSED,
                   void *context PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_probe_glibc,
                  (passtrace_heap_sample * sample PASSTRACE_UNUSED, void *unused PASSTRACE_UNUSED))
PASSTRACE_INLINE passtrace_task passtrace_task_create(const char *purpose PASSTRACE_UNUSED)
{
    const passtrace_task none = {0, 0, 0, 0, 0, 0};
    return none;
}
PASSTRACE_NOTHING(passtrace_task_begin, (passtrace_task task PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_task_end, (void))
PASSTRACE_NOTHING(passtrace_gc_begin,
                  (passtrace_name pool PASSTRACE_UNUSED, const char *cause PASSTRACE_UNUSED,
                   unsigned flags PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_gc_end, (void))
PASSTRACE_NOTHING(passtrace_gc_report,
                  (passtrace_name pool PASSTRACE_UNUSED, const char *cause PASSTRACE_UNUSED,
                   unsigned flags PASSTRACE_UNUSED, int64_t start PASSTRACE_UNUSED,
                   int64_t end PASSTRACE_UNUSED))
PASSTRACE_ZERO(int64_t, passtrace_now, (void))
PASSTRACE_NOTHING(passtrace_count,
                  (passtrace_name name PASSTRACE_UNUSED, int64_t delta PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_peak,
                  (passtrace_name name PASSTRACE_UNUSED, int64_t value PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_level,
                  (passtrace_name name PASSTRACE_UNUSED, int64_t value PASSTRACE_UNUSED))
PASSTRACE_ZERO(int64_t, passtrace_counter_value, (passtrace_name name PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_counters_reset, (void))
PASSTRACE_ZERO(passtrace_heap, passtrace_heap_create,
               (const char *name PASSTRACE_UNUSED, unsigned flags PASSTRACE_UNUSED))
PASSTRACE_ADDRESS(2)
PASSTRACE_NOTHING(passtrace_heap_alloc,
                  (passtrace_heap heap PASSTRACE_UNUSED, const void *address PASSTRACE_UNUSED,
                   size_t size PASSTRACE_UNUSED))
PASSTRACE_ADDRESS(2)
PASSTRACE_NOTHING(passtrace_heap_free,
                  (passtrace_heap heap PASSTRACE_UNUSED, const void *address PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_heap_alloc_bulk,
                  (passtrace_heap heap PASSTRACE_UNUSED, size_t bytes PASSTRACE_UNUSED,
                   size_t objects PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_heap_free_bulk,
                  (passtrace_heap heap PASSTRACE_UNUSED, size_t bytes PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_heap_release, (passtrace_heap heap PASSTRACE_UNUSED))
PASSTRACE_NOTHING(passtrace_heap_sample_alloc, (passtrace_heap heap PASSTRACE_UNUSED,
                                                const passtrace_sample *sample PASSTRACE_UNUSED))
PASSTRACE_ADDRESS(2)
PASSTRACE_NOTHING(passtrace_heap_sample_free,
                  (passtrace_heap heap PASSTRACE_UNUSED, const void *address PASSTRACE_UNUSED))
#define PASSTRACE_PASS(name, flags) passtrace_pass_begin(name, flags)
#define PASSTRACE_NAME(literal) passtrace_intern("" literal)
#define PASSTRACE_RECORDING() 0
#define PASSTRACE_SCOPE(literal) ((void)"" literal)

#endif /* PASSTRACE_DISABLE */

/* Calls the function as a pass, and returns what it returns. An exception ends the pass too. */
PASSTRACE_INLINE void *passtrace_record_call(passtrace_name name, unsigned flags,
                                             void *(*function)(void *), void *argument)
{
    PASSTRACE_PASS(name, flags);
    return function(argument);
}

/* A job for the pass that is open here. Keep it until it has run. */
PASSTRACE_INLINE passtrace_job passtrace_job_create(const char *purpose, void *(*function)(void *),
                                                    void *argument)
{
    const passtrace_job job = {passtrace_task_create(purpose), function, argument};
    return job;
}

/* Hand this, with the job's address, to a pool or to pthread_create. The function may free the job.
 */
PASSTRACE_INLINE void *passtrace_job_run(void *address)
{
    const passtrace_job job = *(const passtrace_job *)address;
    passtrace_task_begin(job.task);
#ifndef PASSTRACE_DISABLE
    __attribute__((cleanup(passtrace_scope_cleanup), unused)) const unsigned scope =
        passtrace_depth();
#endif
    return job.function(job.argument);
}

#ifdef __cplusplus
}
#endif

#endif
