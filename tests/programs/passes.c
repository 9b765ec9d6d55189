/* Passes, tasks and collections whose costs are known: the heap is only a probe's figures. */
#include "tests/programs/host_spans.h"

#include <setjmp.h>
#include <stdlib.h>
#include <time.h>

#define NAME(text) passtrace_intern(text)
#define MS INT64_C(1000000)

static _Thread_local int64_t allocated;
static _Atomic int64_t in_use = 100;

static void probe(passtrace_heap_sample *sample, void *context)
{
    CHECK(context == &in_use && sample->size == sizeof *sample && sample->heap_bytes == -1);
    sample->allocated_bytes = allocated;
    sample->heap_bytes = in_use;
}

static void use_probe(void)
{
    passtrace_profile_probe(probe, (void *)&in_use);
}

static void allocate(int64_t bytes)
{
    allocated += bytes;
    in_use += bytes;
}

static void allocating_pass(const char *name, unsigned flags, int64_t bytes)
{
    PASSTRACE_PASS(NAME(name), flags);
    allocate(bytes);
}

static void *allocate_16(void *argument)
{
    allocate(16);
    return argument;
}

static int64_t thread_cpu(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void spin(int64_t ns)
{
    for (const int64_t end = thread_cpu() + ns; thread_cpu() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void nesting(void)
{
    use_probe();
    passtrace_pass_begin_detail(NAME("file"), 0, "a.ml");
    allocate(1);
    allocating_pass("typing", 0, 200);
    in_use -= 150;
    passtrace_pass_begin(PASSTRACE_GENERATE, 0);
    passtrace_begin(NAME("span left open"));
    CHECK(passtrace_record_call(PASSTRACE_TRANSL, 0, allocate_16, stdout) == stdout);
    allocate(300);
    passtrace_pass_end();
    passtrace_pass_end();
    CHECK(passtrace_depth() == 0);
    allocate(7);
    passtrace_profile_print(stdout, PASSTRACE_COLUMNS_ALL & ~(unsigned)PASSTRACE_COLUMN_TIME);
}

static void jump(void)
{
    static jmp_buf target;
    use_probe();
    passtrace_pass_begin(NAME("outer"), 0);
    const unsigned depth = passtrace_depth();
    if (setjmp(target) == 0) {
        passtrace_pass_begin(NAME("left"), 0);
        passtrace_begin(NAME("span"));
        passtrace_pass_begin(NAME("left too"), 0);
        allocate(100);
        longjmp(target, 1);
    }
    passtrace_unwind(depth);
    allocating_pass("after", 0, 200);
    passtrace_pass_end();
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_ALLOC);
}

static void accumulate(void)
{
    use_probe();
    for (int i = 0; i < 2; i++) {
        allocating_pass("merged", PASSTRACE_ACCUMULATE, 100);
        allocating_pass("apart", 0, 101 + i);
    }
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_ALLOC);
}

static void reset(void)
{
    use_probe();
    allocating_pass("typing", PASSTRACE_ACCUMULATE, 100);
    passtrace_profile_reset();
    allocating_pass("typing", PASSTRACE_ACCUMULATE, 200);
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_ALLOC);
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_ALLOC);
}

static void sleep_and_spin(void)
{
    passtrace_pass_begin(NAME("sleeps"), 0);
    usleep(50000);
    passtrace_pass_end();
    passtrace_pass_begin(NAME("spins"), 0);
    spin(50 * MS);
    passtrace_pass_end();
    passtrace_profile_print(stdout, PASSTRACE_COLUMNS_FULL);
}

static void process_cpu(void)
{
    passtrace_profile_time(PASSTRACE_TIME_PROCESS_CPU);
    passtrace_pass_begin(NAME("assemble"), 0);
    const pid_t child = fork();
    if (child == 0) {
        spin(50 * MS);
        _exit(0);
    }
    await_success(child);
    passtrace_pass_end();
    passtrace_pass_begin(NAME("sleeps"), 0);
    usleep(50000);
    passtrace_pass_end();
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_TIME);
}

static void reported_allocations(void)
{
    static char block[300];
    passtrace_pass_begin(PASSTRACE_TYPING, 0);
    passtrace_alloc(block, sizeof block);
    passtrace_pass_end();
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_ALLOC);
}

static void glibc_probe(void)
{
    passtrace_profile_probe(passtrace_probe_glibc, NULL);
    passtrace_pass_begin(NAME("takes"), 0);
    void *volatile block = malloc(8 << 20);
    passtrace_pass_end();
    passtrace_pass_begin(NAME("gives back"), 0);
    free(block);
    passtrace_pass_end();
}

static void collections(void)
{
    passtrace_pass_begin(NAME("outer"), 0);
    passtrace_pass_begin(NAME("live"), 0);
    passtrace_gc_begin(NAME("minor"), "full, \"very\"", 0);
    spin(2 * MS);
    passtrace_gc_end();
    passtrace_pass_end();
    passtrace_pass_begin(NAME("told later"), 0);
    spin(MS);
    const int64_t start = passtrace_now();
    spin(6 * MS);
    passtrace_pass_end();
    passtrace_pass_begin(NAME("spared"), 0);
    passtrace_gc_report(NAME("major"), "asked", 0, start, start + 5 * MS);
    passtrace_pass_end();
    passtrace_pass_end();
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_GC);
}

static passtrace_task first, second;

static void piece(passtrace_task task, int64_t bytes)
{
    passtrace_task_begin(task);
    allocate(bytes);
    passtrace_task_end();
}

static void *run_out_of_order(void *unused)
{
    piece(second, 100);
    piece(first, 200);
    piece(second, 300);
    return unused;
}

static void tasks(void)
{
    use_probe();
    passtrace_pass_begin(PASSTRACE_TYPING, 0);
    first = passtrace_task_create("first");
    allocate(1);
    passtrace_pass_end();
    passtrace_pass_begin(PASSTRACE_GENERATE, 0);
    second = passtrace_task_create("second");
    passtrace_job job = passtrace_job_create("job", allocate_16, stdout);
    pthread_t thread;
    void *result = NULL;
    CHECK(pthread_create(&thread, NULL, passtrace_job_run, &job) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == stdout);
    allocate(2);
    passtrace_pass_end();
    CHECK(pthread_join(start_thread(run_out_of_order), NULL) == 0);
    passtrace_profile_print(stdout, PASSTRACE_COLUMN_ALLOC | PASSTRACE_COLUMN_TASK_ALLOC);
}

static void streamed(void)
{
    passtrace_profile_stream(stderr);
    tasks();
    collections();
    passtrace_profile_stream(NULL);
    allocating_pass("not streamed", 0, 1);
}

static void announce(passtrace_name pass, int before, void *out)
{
    fprintf(out, "%s %s\n", before ? "before" : "after", pass == PASSTRACE_TYPING ? "typing" : "?");
    allocate(1000);
}

static void hook(void)
{
    use_probe();
    passtrace_profile_hook("link,typing", announce, stdout);
    allocating_pass("typ", 0, 1);
    passtrace_pass_begin(PASSTRACE_TYPING, 0);
    puts("inside");
    allocate(2);
    passtrace_pass_end();
}

/* Says on standard output where it is, unbuffered, so that the order against a FIFO shows. */
static void for_perf(void)
{
    static const char *const names[] = {"parse", "typing", "generate"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        PASSTRACE_PASS(NAME(names[i]), 0);
        PASSTRACE_PASS(NAME("inner"), 0);
        dprintf(STDOUT_FILENO, "%s\n", names[i]);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(nesting),
        CASE(jump),
        CASE(accumulate),
        CASE(reset),
        CASE(sleep_and_spin),
        CASE(process_cpu),
        CASE(reported_allocations),
        CASE(glibc_probe),
        CASE(collections),
        CASE(tasks),
        CASE(streamed),
        CASE(hook),
        CASE(for_perf),
    };
    CHECK(passtrace_start(NULL) == 0);
    return RUN_CASE(argc, argv, cases);
}
