/* The atomics here are relaxed: settings are made before the first pass, and marks order nothing.
 */
#include "writer/profile/sample.h"

#include "writer/core/producer.h"

#include <malloc.h>
#include <sys/resource.h>

enum {
    CPU_FRESH_NS = 10000,
    SYSTEM_FRESH_NS = NS_PER_MS
};

static passtrace_probe *_Atomic probe;
static void *_Atomic probe_context;
static _Atomic bool times_process_cpu;
static _Atomic int64_t largest_heap = -1;
static _Atomic int64_t first_top_heap = -1;
static int64_t loaded_at;

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

__attribute__((constructor(101))) static void note_start(void)
{
    loaded_at = clock_ns(CLOCK_MONOTONIC);
}

void sample_set_time(int time)
{
    STORE(times_process_cpu, time == PASSTRACE_TIME_PROCESS_CPU);
}

void sample_set_probe(passtrace_probe *function, void *context)
{
    STORE(probe_context, context);
    STORE(probe, function);
}

void passtrace_probe_glibc(passtrace_heap_sample *sample, void *unused)
{
    (void)unused;
    const struct mallinfo2 heap = mallinfo2();
    sample->heap_bytes = (int64_t)(heap.uordblks + heap.hblkhd);
}

static int64_t raise_largest_heap(int64_t bytes)
{
    int64_t largest = LOAD(largest_heap);
    while (bytes > largest &&
           !atomic_compare_exchange_weak_explicit(&largest_heap, &largest, bytes,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
    return bytes > largest ? bytes : largest;
}

static void sample_heap(struct sample *sample)
{
    passtrace_heap_sample *heap = &sample->heap;
    *heap = (passtrace_heap_sample){sizeof *heap, -1, -1, -1, -1};
    passtrace_probe *function = LOAD(probe);
    if (function != NULL)
        function(heap, LOAD(probe_context));
    if (heap->top_heap_bytes < 0 && heap->heap_bytes >= 0)
        heap->top_heap_bytes = raise_largest_heap(heap->heap_bytes);
    if (LOAD(first_top_heap) < 0)
        STORE(first_top_heap, heap->top_heap_bytes);
}

static int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

static int64_t process_cpu(void)
{
    struct rusage children = {0};
    getrusage(RUSAGE_CHILDREN, &children);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) + timeval_ns(children.ru_utime) +
           timeval_ns(children.ru_stime);
}

/* The thread's last readings from the kernel. */
static THREAD_LOCAL struct {
    int64_t cpu_read_at;
    int64_t cpu;
    int64_t system_read_at;
    int64_t system;
    int64_t cpu_before_fork; /* a child's clock starts again, inside its parent's passes */
    int64_t system_before_fork;
} kernel;

void sample_before_fork(void)
{
    kernel.cpu_read_at = 0;
    kernel.cpu = kernel.cpu_before_fork + clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void sample_after_fork(void)
{
    kernel.cpu_before_fork = kernel.cpu;
    kernel.system_before_fork = kernel.system;
    kernel.cpu_read_at = kernel.system_read_at = 0;
}

/* System calls are most of a pass's cost, so recent readings are carried forward: a thread that
 * was on the CPU 10 microseconds ago is taken to have stayed there, and the kernel itself tells
 * system from user time only at its ticks. */
void sample_clocks(struct sample *sample)
{
    sample->wall = clock_ns(CLOCK_MONOTONIC);
    if (sample->wall - kernel.cpu_read_at > CPU_FRESH_NS) {
        kernel.cpu_read_at = sample->wall;
        kernel.cpu = kernel.cpu_before_fork + clock_ns(CLOCK_THREAD_CPUTIME_ID);
    }
    struct rusage thread;
    if (sample->wall - kernel.system_read_at > SYSTEM_FRESH_NS &&
        getrusage(RUSAGE_THREAD, &thread) == 0) {
        kernel.system_read_at = sample->wall;
        kernel.system = kernel.system_before_fork + timeval_ns(thread.ru_stime);
    }
    sample->cpu = kernel.cpu + (sample->wall - kernel.cpu_read_at);
    sample->user = sample->cpu > kernel.system ? sample->cpu - kernel.system : 0;
    sample->time = LOAD(times_process_cpu) ? process_cpu() : -1;
    sample->reported = (int64_t)producer.allocated;
}

void sample_start(struct sample *sample)
{
    sample_heap(sample);
    sample_clocks(sample);
}

void sample_end(struct sample *sample)
{
    sample_clocks(sample);
    sample_heap(sample);
}

static int64_t growth(int64_t start, int64_t end)
{
    if (start < 0 || end < 0)
        return -1;
    return end > start ? end - start : 0;
}

static int64_t at_most(int64_t value, int64_t limit)
{
    return value < limit ? value : limit;
}

static int64_t or_else(int64_t value, int64_t otherwise)
{
    return value >= 0 ? value : otherwise;
}

struct profile_cost sample_cost(const struct sample *start, const struct sample *end)
{
    const int64_t wall = growth(start->wall, end->wall);
    /* The clocks are read one after the other, and system time moves in steps. */
    const int64_t cpu = at_most(growth(start->cpu, end->cpu), wall);
    struct profile_cost cost = profile_cost_unknown();
    cost.of[PROFILE_TIME] = or_else(growth(start->time, end->time), wall);
    cost.of[PROFILE_CPU] = cpu;
    cost.of[PROFILE_USER] = at_most(growth(start->user, end->user), cpu);
    cost.of[PROFILE_IDLE] = wall - cpu;
    cost.of[PROFILE_ALLOC] = or_else(growth(start->heap.allocated_bytes, end->heap.allocated_bytes),
                                     end->reported > 0 ? end->reported - start->reported : -1);
    cost.of[PROFILE_TOP_HEAP] = growth(start->heap.top_heap_bytes, end->heap.top_heap_bytes);
    cost.of[PROFILE_ABS_TOP_HEAP] = or_else(end->heap.top_heap_bytes, -1);
    cost.of[PROFILE_RETAINED] = or_else(end->heap.heap_bytes, -1);
    cost.of[PROFILE_GC] = growth(start->heap.gc_ns, end->heap.gc_ns);
    return cost;
}

struct profile_cost sample_process_cost(void)
{
    struct sample now;
    sample_end(&now);
    const struct sample start = {.wall = loaded_at};
    return sample_cost(&start, &now);
}

int64_t sample_first_top_heap(void)
{
    return LOAD(first_top_heap);
}

void sample_forget_first(void)
{
    STORE(first_top_heap, -1);
}
