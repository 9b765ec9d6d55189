/* requests span|argument|request|switch [COUNT]: that call, through the shared library. Prints the
 * nanoseconds for each. Callgrind can count the instructions of repeat() alone. */
#include "writer/core/common/clock.h"

#include <passtrace.h>
#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) void repeat(const char *what, passtrace_name name, int64_t count)
{
    if (strcmp(what, "span") == 0) {
        for (int64_t i = 0; i < count; i++) {
            passtrace_begin(name);
            passtrace_end();
        }
    } else if (strcmp(what, "argument") == 0) {
        for (int64_t i = 0; i < count; i++)
            passtrace_arg_int(name, i);
    } else if (strcmp(what, "request") == 0) {
        for (int64_t i = 0; i < count; i++) {
            passtrace_async_begin(name, (uint64_t)i);
            passtrace_async_end((uint64_t)i);
        }
    } else {
        for (int64_t i = 0; i < count; i++)
            passtrace_fiber_switch((uint64_t)i % 2 + 1);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2 || passtrace_start(NULL) != 0)
        return 2;
    const int64_t count = argc > 2 ? strtoll(argv[2], NULL, 10) : 5000000;
    const passtrace_name name = passtrace_intern("name");
    for (uint64_t fiber = 1; fiber <= 2; fiber++) {
        passtrace_fiber_switch(fiber);
        passtrace_begin(name);
    }
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    repeat(argv[1], name, count);
    printf("%f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start) / (double)count);
    return passtrace_stop() != 0;
}
