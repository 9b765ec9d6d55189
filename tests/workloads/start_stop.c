/* Prints the milliseconds that a short process spends on a recording of one span. */
#include "writer/core/common/clock.h"

#include <passtrace.h>
#include <stdio.h>

int main(void)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    if (passtrace_start(NULL) != 0)
        return 1;
    passtrace_begin(passtrace_intern("work"));
    passtrace_end();
    if (passtrace_stop() != 0)
        return 1;
    printf("%f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start) / NS_PER_MS);
    return 0;
}
