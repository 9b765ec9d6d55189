/* fib(32), for function tracing. Prints the calls that it made, and the nanoseconds of each. */
#include "writer/core/common/clock.h"

#include <stdio.h>

static long calls;

static __attribute__((noinline)) int fib(int n)
{
    calls++;
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

int main(void)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    const int result = fib(32);
    printf("%ld %f\n", calls, (double)(clock_ns(CLOCK_MONOTONIC) - start) / (double)calls);
    return result != 2178309;
}
