/* Times each of 10 M events, one every 300 ns. Prints the 99.99th percentile and the worst, in
 * microseconds. Without a recording, that is the machine's own noise. */
#include "writer/core/common/clock.h"

#include <passtrace.h>
#include <stdio.h>

enum {
    EVENTS = 10000000,
    PAUSE_NS = 300,
    BUCKET_NS = 10,
    BUCKETS = 1 << 16
};
static uint32_t histogram[BUCKETS];

int main(void)
{
    if (passtrace_start(NULL) != 0)
        return 1;
    const passtrace_name name = passtrace_intern("work");
    passtrace_mark(name);
    puts("started");
    fflush(stdout);

    int64_t worst = 0;
    for (int i = 0; i < EVENTS; i++) {
        const int64_t before = clock_ns(CLOCK_MONOTONIC);
        if (i % 2 == 0)
            passtrace_begin(name);
        else
            passtrace_end();
        const int64_t cost = clock_ns(CLOCK_MONOTONIC) - before;
        worst = cost > worst ? cost : worst;
        histogram[cost / BUCKET_NS < BUCKETS ? cost / BUCKET_NS : BUCKETS - 1]++;
        while (clock_ns(CLOCK_MONOTONIC) < before + PAUSE_NS)
            continue;
    }
    int bucket = BUCKETS;
    for (uint32_t slower = 0; slower <= EVENTS / 10000;)
        slower += histogram[--bucket];
    printf("%f %f\n", bucket * BUCKET_NS / 1e3, (double)worst / 1e3);
    return passtrace_stop() != 0;
}
