/* Times calls of passtrace_trigger, a few milliseconds apart, with spans between them so that the
 * snapshots have much to copy. Prints the median, the 99th percentile and the worst, in
 * microseconds. */
#include "writer/core/common/clock.h"

#include <passtrace.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CALLS = 1000,
    SPANS_BETWEEN = 50000,
};

static int compare(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    static int64_t costs[CALLS];
    if (passtrace_start(NULL) != 0)
        return 1;
    const passtrace_name work = passtrace_intern("work");
    const passtrace_name reason = passtrace_intern("bench");
    for (int call = 0; call < CALLS; call++) {
        for (int span = 0; span < SPANS_BETWEEN; span++) {
            passtrace_begin(work);
            passtrace_end();
        }
        const int64_t before = clock_ns(CLOCK_MONOTONIC);
        passtrace_trigger(reason);
        costs[call] = clock_ns(CLOCK_MONOTONIC) - before;
    }
    qsort(costs, CALLS, sizeof *costs, compare);
    const int64_t median = costs[CALLS / 2];
    const int64_t high = costs[CALLS - CALLS / 100];
    printf("%f %f %f\n", (double)median / 1e3, (double)high / 1e3, (double)costs[CALLS - 1] / 1e3);
    return passtrace_stop() != 0;
}
