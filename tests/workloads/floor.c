/* floor WORKLOAD: each event is one read of the cycle counter and one 8-byte store. */
#include <stdint.h>
#include <stdio.h>

enum {
    WORDS = 1 << 13
};
static volatile uint64_t words[WORDS];
static uint64_t position;

#define BEGIN(index) (words[position++ % WORDS] = cycles_now() << 8 | (index))
#define END() (words[position++ % WORDS] = cycles_now() << 8)
#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    printf("%f\n", run_workload(argv[1]));
    return 0;
}
