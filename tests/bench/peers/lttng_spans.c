/* lttng_spans WORKLOAD: the workload through LTTng-UST, with a name as a 16-bit number. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/peers/lttng_spans.h"

#include <stdio.h>

#define BEGIN(index) lttng_ust_tracepoint(b, begin, (uint16_t)(index))
#define END() lttng_ust_tracepoint(b, end)
#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    printf("%f\n", run_workload(argv[1]));
    return 0;
}
