/* The few system services that the writer needs. None of them allocates. */
#ifndef WRITER_CORE_COMMON_SYSTEM_H
#define WRITER_CORE_COMMON_SYSTEM_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/single_threaded.h>
#include <sys/types.h>
#include <unistd.h>

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

enum {
    /* How long a host waits for a collector that is alive and does nothing. */
    COLLECTOR_PATIENCE_SECONDS = 10
};

/* The result, or -errno. Not the C library's syscall(), which others, and we, interpose. */
static inline long system_call(long number, long first, long second, long third, long fourth)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}

/* A counter to sleep on until it changes. Safe in a signal handler, unlike a condition variable,
 * and between processes that do not trust each other. */
struct bell {
    _Atomic uint32_t rings;
    _Atomic uint32_t has_sleepers;
};

/* Read the count, test the condition, then wait with that count: no ring is missed. */
uint32_t bell_count(struct bell *bell);
void bell_wait(struct bell *bell, uint32_t count, int64_t timeout_ns);
void bell_ring(struct bell *bell);

/* See writer/preload/sampling/handler.h. */
enum {
    SAMPLE_SIGNAL = 32
};

#define SAMPLE_SIGNAL_BIT ((uint64_t)1 << (SAMPLE_SIGNAL - 1))

/* Leaves those that the thread's own code raises, which would end the process if blocked. */
void block_outside_signals(sigset_t *before);

/* Unlike the C library, it leaves that library's own signals blocked if they were. */
void restore_signals(const sigset_t *before);

/* As the kernel has it. */
struct signal_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* sigaction(), past the C library and whoever interposes it. `action` may be NULL. */
struct signal_action swap_signal_action(int number, const struct signal_action *action);

/* Whether this thread has a seccomp filter, which may kill for an unusual call. */
bool may_be_filtered(void);

/* Starts a thread that takes none of the host's signals. A size of 0 is the usual, and with no
 * `stack` the C library makes one. 0 or -errno. */
int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *stack, size_t stack_size);

/* Whether the 8 bytes there can be read. Keeps errno. */
bool is_readable(const void *address);

bool thread_is_gone(pid_t tid);

#pragma weak __libc_single_threaded

/* False from before a second thread starts, and in a musl child, which cannot tell. */
static inline bool is_only_thread(void)
{
    return &__libc_single_threaded != NULL && __libc_single_threaded;
}

static inline size_t whole_pages(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

/* A mapping that forked children do not get, in place of what is at `address` unless that is NULL.
 * NULL, with errno, on failure. */
void *map_shared(void *address, size_t size, int descriptor, uint64_t offset);

/* Puts plain memory in place of a mapping that some thread may be about to write to. */
void detach_from_file(void *mapping, size_t size);

/* Terminated, cut to fit, and empty if unreadable. Returns the length. */
size_t read_text_file(int directory, const char *path, char *text, size_t capacity);
size_t read_text(int descriptor, char *text, size_t capacity);

/* The number that follows the first `key` in the text; -1 if there is none, or it is negative. */
int64_t number_after(const char *text, const char *key);

/* Where a field of /proc/PID/stat starts, by its number in proc(5), from 3 on; else NULL. */
const char *stat_field(const char *stat, int number);

/* A thread's nanoseconds on a core, and waiting for one; -1 if unknown. */
struct core_usage {
    int64_t cpu;
    int64_t runnable;
};

struct core_usage parse_schedstat(const char *text);

/* False once the thread at `path` in /proc has begun to exit, as one that was joined has. */
bool task_lives(int directory, const char *path);

/* FNV-1a, going on from `hash`. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3U;
    return hash;
}

void close_if_open(int descriptor);
bool is_same_file(int descriptor, int other);

/* Does nothing if the name has since gone to another file. */
void unlink_if_same(int directory, const char *name, int descriptor);

/* 0 or -errno. */
int write_all_at(int descriptor, const void *bytes, size_t size, uint64_t offset);

#endif
