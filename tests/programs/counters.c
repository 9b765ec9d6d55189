/* Counters and named heaps with known totals. */
#include "tests/programs/host_spans.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#define STEPS PASSTRACE_NAME("steps")
#define DEPTH PASSTRACE_NAME("depth")
#define QUEUE PASSTRACE_NAME("queue")

static void print_values(void)
{
    printf("%" PRId64 " %" PRId64 " %" PRId64 "\n", passtrace_counter_value(STEPS),
           passtrace_counter_value(DEPTH), passtrace_counter_value(QUEUE));
}

static void step(int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        passtrace_count(STEPS, 1);
        passtrace_peak(DEPTH, i + 1);
    }
}

static void kinds(void)
{
    print_values();
    passtrace_begin(PASSTRACE_NAME("outer"));
    step(10);
    passtrace_level(QUEUE, 5);
    for (int64_t count = 300; count > 0; count -= 100) {
        PASSTRACE_SCOPE("inner");
        step(count);
    }
    passtrace_count(STEPS, -3);
    passtrace_level(QUEUE, -2);
    print_values();
    passtrace_counters_reset();
    print_values();
    step(4);
    passtrace_level(QUEUE, INT64_C(1) << 40);
    passtrace_end();
    print_values();
}

static void *work(void *unused)
{
    PASSTRACE_SCOPE("work");
    step(100000);
    return unused;
}

/* In waves, so that the later threads take over what the earlier ones left. */
static void threads(void)
{
    for (int wave = 0; wave < 3; wave++) {
        pthread_t workers[4];
        for (int i = 0; i < 4; i++)
            workers[i] = start_thread(work);
        for (int i = 0; i < 4; i++)
            CHECK(pthread_join(workers[i], NULL) == 0);
    }
    print_values();
}

/* Counts in the trace file, in the ring, and in no event yet. */
static void killed(void)
{
    work(NULL);
    passtrace_begin(PASSTRACE_NAME("open"));
    step(20);
    CHECK(passtrace_flush() == 0);
    work(NULL);
    step(3);
    raise(SIGKILL);
}

static void spans_of(int64_t count)
{
    for (int i = 0; i < 100; i++) {
        PASSTRACE_SCOPE("work");
        step(count);
    }
}

static void few_calls(void)
{
    spans_of(1);
}

static void many_calls(void)
{
    spans_of(50000);
}

static char blocks[3];

static void *free_first_block(void *unused)
{
    passtrace_heap_free(passtrace_heap_create("nodes", 0), &blocks[0]);
    return unused;
}

static void heaps(void)
{
    const passtrace_heap nodes = passtrace_heap_create("nodes", 0);
    const passtrace_heap arena = passtrace_heap_create("arena", 0);
    const passtrace_heap bump = passtrace_heap_create("bump", 0);
    passtrace_pass_begin(PASSTRACE_TYPING, 0);
    passtrace_heap_alloc(nodes, &blocks[0], 100);
    passtrace_heap_alloc(nodes, &blocks[1], 20);
    passtrace_heap_alloc(arena, &blocks[0], 1000);
    passtrace_heap_alloc_bulk(bump, 5000, 50);
    passtrace_pass_end();
    passtrace_pass_begin(PASSTRACE_GENERATE, 0);
    passtrace_heap_alloc(arena, &blocks[1], 2000);
    passtrace_heap_alloc_bulk(bump, 3000, 10);
    CHECK(pthread_join(start_thread(free_first_block), NULL) == 0);
    passtrace_heap_release(arena);
    passtrace_heap_free_bulk(bump, 4000);
    passtrace_heap_alloc(arena, &blocks[2], 7);
    passtrace_pass_end();
}

static void arena_from_malloc(void)
{
    const passtrace_heap arena = passtrace_heap_create("arena", PASSTRACE_HEAP_FROM_MALLOC);
    const passtrace_heap mapped = passtrace_heap_create("mapped", 0);
    passtrace_begin(PASSTRACE_TYPING);
    char *volatile block = malloc(4096);
    passtrace_heap_alloc(arena, block, 4096);
    passtrace_heap_alloc_bulk(mapped, 500, 5);
    passtrace_heap_release(arena);
    free(block);
    passtrace_end();
}

static void heap_called_mmap(void)
{
    passtrace_heap_alloc(passtrace_heap_create("mmap", 0), &blocks[0], 700);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(kinds),      CASE(threads), CASE(killed),           CASE(few_calls),
        CASE(many_calls), CASE(heaps),   CASE(heap_called_mmap), CASE(arena_from_malloc),
    };
    CHECK(passtrace_start(NULL) == 0);
    return RUN_CASE(argc, argv, cases);
}
