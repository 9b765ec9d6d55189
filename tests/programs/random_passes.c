/* Passes and spans that nest at random and share their names, with allocations, and with tasks and
 * collections that are told of only after every pass has ended. With an argument, it has a probe.
 */
#include <passtrace.h>
#include <stdbool.h>

enum {
    ROOTS = 1500,
    MAX_DEPTH = 3,
    MAX_TASKS = 200,
    PAUSES = 100,
};

static passtrace_task tasks[MAX_TASKS];
static int task_count;
static int64_t allocated;

static unsigned random_below(unsigned bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % bound;
}

static void probe(passtrace_heap_sample *sample, void *context)
{
    (void)context;
    sample->allocated_bytes = 3 * allocated;
    sample->heap_bytes = allocated / 2 + random_below(1000);
}

static void work(int depth)
{
    static char arena[1 << 20];
    static size_t blocks;
    const passtrace_name name = passtrace_intern(random_below(2) ? "parse" : "check");
    const bool is_pass = random_below(4) != 0;
    if (is_pass)
        passtrace_pass_begin_detail(name, 0, random_below(2) ? "a.c" : "b.c");
    else
        passtrace_begin(name);
    const unsigned size = random_below(100);
    allocated += size;
    passtrace_alloc(&arena[blocks++], size);
    if (random_below(2))
        passtrace_free(&arena[blocks - 1]);
    if (task_count < MAX_TASKS && random_below(30) == 0)
        tasks[task_count++] = passtrace_task_create("later");
    for (unsigned left = depth < MAX_DEPTH ? random_below(3) : 0; left > 0; left--)
        work(depth + 1);
    if (is_pass)
        passtrace_pass_end();
    else
        passtrace_end();
}

int main(int argc, char **argv)
{
    (void)argv;
    if (passtrace_start(NULL) != 0)
        return 1;
    if (argc > 1)
        passtrace_profile_probe(probe, NULL);
    const int64_t start = passtrace_now();
    for (int root = 0; root < ROOTS; root++)
        work(0);
    const int64_t step = (passtrace_now() - start) / PAUSES;
    for (int64_t pause = 0; pause < PAUSES; pause++)
        passtrace_gc_report(PASSTRACE_NAME("old"), NULL, 0, start + pause * step,
                            start + pause * step + step / 3);
    for (int task = 0; task < task_count; task++) {
        passtrace_task_begin(tasks[task]);
        passtrace_task_end();
    }
    passtrace_pass_begin(PASSTRACE_NAME("parse"), 0);
    work(1);
    return passtrace_stop() != 0;
}
