/* For test_tui_memory.py: one spike among many small changes, a level that goes below zero, two
 * heaps and a runtime's counters. Any argument makes it die. */
#include <passtrace.h>

#include <signal.h>

static char blocks[3];

int main(int argc, char **argv)
{
    (void)argv;
    if (passtrace_start(NULL) != 0)
        return 1;
    for (int i = 0; i < 20000; i++)
        passtrace_level(PASSTRACE_NAME("queue"), i == 12345 ? 9000 : 1 + i % 7);
    passtrace_level(PASSTRACE_NAME("balance"), -40);
    passtrace_level(PASSTRACE_NAME("balance"), 25);

    passtrace_begin(PASSTRACE_NAME("parse"));
    passtrace_alloc(&blocks[0], 8192);
    passtrace_count(PASSTRACE_DIRECT_CALLS, 30);
    passtrace_end();

    passtrace_begin(PASSTRACE_NAME("run"));
    passtrace_heap_alloc(passtrace_heap_create("arena", 0), &blocks[1], 2048);
    passtrace_count(PASSTRACE_DIRECT_CALLS, 10);
    passtrace_count(PASSTRACE_EXACT_CALLS, 60);
    passtrace_end();

    if (argc > 1) {
        passtrace_begin(PASSTRACE_NAME("last"));
        passtrace_alloc(&blocks[2], 16384);
        passtrace_free(&blocks[2]);
        raise(SIGKILL);
    }
    return 0;
}
