/* Prints the nanoseconds that these take: a pass among others, a pass far from any other (which
 * must ask the kernel for its CPU time at both ends), those two system calls, a count, a peak. */
#include "writer/core/common/clock.h"

#include <passtrace.h>
#include <stdio.h>

enum {
    PASSES = 200000,
    LONE_PASSES = 5000,
    COUNTS = 100000000,
    PAUSE_NS = 15000
};

#define NS_EACH(count, statement)                              \
    __extension__({                                            \
        const int64_t start = clock_ns(CLOCK_MONOTONIC);       \
        for (int i = 0; i < (count); i++) {                    \
            statement;                                         \
        }                                                      \
        (double)(clock_ns(CLOCK_MONOTONIC) - start) / (count); \
    })

static void begin(void)
{
    passtrace_pass_begin(PASSTRACE_TYPING, PASSTRACE_ACCUMULATE);
}

static void read_cpu(void)
{
    clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void nothing(void)
{
}

static int64_t time_after_pause(void (*call)(void))
{
    const int64_t until = clock_ns(CLOCK_MONOTONIC) + PAUSE_NS;
    int64_t start = 0;
    while ((start = clock_ns(CLOCK_MONOTONIC)) < until)
        continue;
    call();
    return clock_ns(CLOCK_MONOTONIC) - start;
}

static double lone_pair(void (*first)(void), void (*second)(void))
{
    int64_t total = 0;
    for (int i = 0; i < LONE_PASSES; i++) {
        total += time_after_pause(first);
        total += time_after_pause(second);
        total -= 2 * time_after_pause(nothing);
    }
    return (double)total / LONE_PASSES;
}

int main(void)
{
    if (passtrace_start(NULL) != 0)
        return 1;
    const double pass = NS_EACH(PASSES, PASSTRACE_PASS(PASSTRACE_TYPING, PASSTRACE_ACCUMULATE));
    const double count = NS_EACH(COUNTS, passtrace_count(PASSTRACE_EXACT_CALLS, 1));
    const double peak = NS_EACH(COUNTS, passtrace_peak(PASSTRACE_PEAK_STACK_DEPTH, i & 1023));
    const double lone = lone_pair(begin, passtrace_pass_end);
    printf("%f %f %f %f %f\n", pass, lone, lone_pair(read_cpu, read_cpu), count, peak);
    return passtrace_counter_value(PASSTRACE_EXACT_CALLS) != COUNTS || passtrace_stop() != 0;
}
