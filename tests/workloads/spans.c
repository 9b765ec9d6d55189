/* spans WORKLOAD: the workload through the shared library, set up by the environment.
 * Prints the nanoseconds per span, and the peak resident MiB. */
#include <passtrace.h>
#include <stdio.h>
#include <stdlib.h>

static passtrace_name names[64];

#define BEGIN(index) passtrace_begin(names[index])
#define END() passtrace_end()
#include "tests/workloads/workload.h"

/* getrusage would count the process that started this one. */
static double peak_resident_mib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    double kib = 0;
    for (char line[256]; status != NULL && fgets(line, sizeof line, status) != NULL;) {
        if (strncmp(line, "VmHWM:", 6) == 0)
            kib = strtod(line + 6, NULL);
    }
    if (status != NULL)
        fclose(status);
    return kib / 1024;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < NAMES; i++) {
        char text[32];
        snprintf(text, sizeof text, "pass_%d", i);
        names[i] = passtrace_intern(text);
    }
    if (argc != 2 || passtrace_start(NULL) != 0)
        return 2;
    const double span_ns = run_workload(argv[1]);
    const int error = passtrace_stop();
    printf("%f %f\n", span_ns, peak_resident_mib());
    return error != 0;
}
