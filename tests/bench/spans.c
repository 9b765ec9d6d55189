/* spans WORKLOAD: the workload through the shared library, set up by the environment. */
#include <passtrace.h>
#include <stdio.h>

static passtrace_name names[64];

#define BEGIN(index) passtrace_begin(names[index])
#define END() passtrace_end()
#include "tests/bench/workload.h"

int main(int argc, char **argv)
{
    for (int i = 0; i < NAMES; i++) {
        char text[16];
        snprintf(text, sizeof text, "pass_%d", i);
        names[i] = passtrace_intern(text);
    }
    if (argc != 2 || passtrace_start(NULL) != 0)
        return 2;
    printf("%f\n", run_workload(argv[1]));
    return passtrace_stop() != 0;
}
