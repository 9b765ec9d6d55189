/* two_passes PERCENT: a pass of fixed work, then one with that many percent of the same work. */
#include "writer/passtrace.h"

#include <stdlib.h>

enum {
    STEPS_PER_PERCENT = 100 * 1000
};

static volatile uint64_t state = 1;

static void work(passtrace_name pass, long percent)
{
    passtrace_pass_begin(pass, 0);
    uint64_t value = state;
    for (long step = 0; step < percent * STEPS_PER_PERCENT; step++)
        value = (value ^ value >> 7) * UINT64_C(0x9e3779b97f4a7c15);
    state = value;
    passtrace_pass_end();
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    passtrace_start(NULL);
    work(PASSTRACE_NAME("parse"), 100);
    work(PASSTRACE_NAME("sort"), strtol(argv[1], NULL, 10));
    return 0;
}
