/* stored_profile [forget]: passes, tasks, counters and heaps, for the traces in tests/stored/.
 * With `forget` it goes on until a flight recorder has dropped all that, and is killed. */
#include <passtrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static void *volatile block;
static int64_t allocated;

static void probe(passtrace_heap_sample *sample, void *unused)
{
    (void)unused;
    sample->allocated_bytes = sample->heap_bytes = allocated;
}

static __attribute__((noinline)) void leak(void)
{
    block = malloc(1 << 20);
}

static __attribute__((noinline)) void churn(void)
{
    for (int i = 0; i < 5; i++) {
        block = malloc(200);
        free(block);
    }
}

static void use_heaps(void)
{
    const passtrace_heap arena = passtrace_heap_create("arena", 0);
    passtrace_heap_alloc(arena, (const void *)0x1000, 64);
    passtrace_heap_alloc_bulk(arena, 1000, 10);
    passtrace_heap_free(arena, (const void *)0x1000);
    passtrace_heap_free_bulk(arena, 300);
    passtrace_heap_release(arena);
    passtrace_heap_alloc_bulk(arena, 24, 1);

    const passtrace_heap values = passtrace_heap_create("values", 0);
    const passtrace_frame frame = {passtrace_intern("List.map"), passtrace_intern("list.ml"), 7};
    for (uintptr_t address = 0x2000; address <= 0x3000; address += 0x1000)
        passtrace_heap_sample_alloc(values,
                                    &(passtrace_sample){sizeof(passtrace_sample),
                                                        (const void *)address, 4096, 8, &frame, 1});
    passtrace_heap_sample_free(values, (const void *)0x2000);
}

static void *nothing(void *unused)
{
    return unused;
}

static void type(void)
{
    passtrace_pass_begin_detail(passtrace_intern("typing"), PASSTRACE_ACCUMULATE, "a.ml");
    allocated += 512;
    passtrace_count(passtrace_intern("unifications"), 21);
    passtrace_peak(passtrace_intern("depth"), allocated / 512);
    passtrace_level(passtrace_intern("queue"), allocated);
    const int64_t now = passtrace_now();
    passtrace_gc_report(passtrace_intern("minor"), "full", 0, now - 1000, now);
    passtrace_pass_end();
}

int main(int argc, char **argv)
{
    (void)argv;
    passtrace_label("version", "1.2");
    if (passtrace_start(NULL) != 0)
        return 1;
    passtrace_profile_probe(probe, NULL);
    passtrace_pass_begin(passtrace_intern("compile"), 0);
    leak();
    churn();
    use_heaps();
    type();
    type();
    pthread_t worker;
    passtrace_job job = passtrace_job_create("emit", nothing, NULL);
    if (pthread_create(&worker, NULL, passtrace_job_run, &job) != 0 ||
        pthread_join(worker, NULL) != 0)
        return 1;
    if (argc > 1) {
        for (int i = 0; i < 1200000; i++) {
            PASSTRACE_SCOPE("idle");
        }
        passtrace_mark(passtrace_intern("last"));
        raise(SIGKILL);
    }
    passtrace_pass_end();
    return 0;
}
