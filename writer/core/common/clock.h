/* The clock that stamps events: the cycle counter where the kernel trusts it, else monotonic. */
#ifndef WRITER_CORE_COMMON_CLOCK_H
#define WRITER_CORE_COMMON_CLOCK_H

#include "format/clock_map.h"

#include <stdbool.h>
#include <time.h>

enum {
    NS_PER_MS = 1000000,
    NS_PER_SECOND = 1000000000
};

/* clock_gettime, unless the preload library has put the C library's own in its place, past any
 * library that fakes the time. Weak, so that the header needs no object file. */
__attribute__((weak, visibility("hidden"))) int (*clock_reader)(clockid_t,
                                                                struct timespec *) = clock_gettime;

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_reader(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

#if defined(__x86_64__)
#define CYCLE_CLOCK_SOURCE "tsc\n"

static inline uint64_t cycles_now(void)
{
    return __builtin_ia32_rdtsc();
}

/* Keeps the counter from being read before earlier instructions have finished. */
static inline void cycles_fence(void)
{
    __builtin_ia32_lfence();
}
#elif defined(__aarch64__)
#define CYCLE_CLOCK_SOURCE "arch_sys_counter\n"

static inline uint64_t cycles_now(void)
{
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

static inline void cycles_fence(void)
{
    __asm__ volatile("isb" ::: "memory");
}
#else
#error "passtrace supports x86-64 and aarch64"
#endif

static inline uint64_t stamp_now(bool uses_cycles)
{
    return uses_cycles ? cycles_now() : (uint64_t)clock_ns(CLOCK_MONOTONIC);
}

/* Opens a file: for a drain only. */
bool kernel_trusts_cycles(void);

struct clock_anchor clock_anchor_now(bool uses_cycles);

#endif
