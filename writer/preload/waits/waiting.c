#include "writer/preload/waits/waiting.h"

#include "writer/preload/waits/known_stacks.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

enum {
    USAGE_LASTS_NS = NS_PER_MS,
    IDLE_CHILD_WAIT_NS = 20 * NS_PER_MS,
};

/* What the kernel has counted of a thread. Asking at every call would cost too much. */
struct usage {
    uint64_t stamp;
    int64_t cpu;
    int64_t sleeps;
};

THREAD_LOCAL uint32_t noting_wait_in;
static THREAD_LOCAL struct wait current;
static THREAD_LOCAL struct usage last_usage;

/* In stamps, and 0 until the first call has ended. Relaxed: any recent value will do. */
static _Atomic uint64_t shortest_wait;
static _Atomic uint64_t usage_lasts;

static uint64_t stamps_of(uint64_t ns, uint64_t rate)
{
    return (uint64_t)(((unsigned __int128)(ns / TICK_NS) << CLOCK_RATE_BITS) / rate);
}

/* The drain may be adding an anchor, but never to the slots that give this rate. */
static uint64_t learn_rate(int64_t shortest)
{
    const uint64_t rate = clock_map_line(&the_recording()->front->header.clock, UINT64_MAX).rate;
    if (rate == 0)
        return 0;
    atomic_store_explicit(&shortest_wait, stamps_of((uint64_t)shortest, rate),
                          memory_order_relaxed);
    atomic_store_explicit(&usage_lasts, stamps_of(USAGE_LASTS_NS, rate), memory_order_relaxed);
    return rate;
}

void waits_set_shortest(int64_t shortest)
{
    preload_settings.shortest_wait = shortest;
    atomic_store(&shortest_wait, 0);
}

static int64_t ns_of(uint64_t stamps, uint64_t rate)
{
    return (int64_t)(clock_line_tick(&(struct clock_line){.rate = rate}, stamps) * TICK_NS);
}

static __attribute__((noinline)) void renew_usage(uint64_t stamp)
{
    const int saved_errno = errno;
    struct rusage usage;
    last_usage.stamp = stamp;
    last_usage.cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    /* Without the count, every call is taken to have slept. */
    last_usage.sleeps =
        getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : last_usage.sleeps + 1;
    errno = saved_errno;
}

/* At most this much of a call that ends now was spent asleep. */
static int64_t time_asleep(uint64_t end, uint64_t rate)
{
    const struct usage before = last_usage;
    renew_usage(end);
    if (last_usage.sleeps == before.sleeps)
        return 0;
    return ns_of(end - before.stamp, rate) - (last_usage.cpu - before.cpu);
}

static __attribute__((noinline)) void record_if_long(const struct wait *wait, uint64_t end)
{
    const int64_t shortest = preload_settings.shortest_wait;
    if (shortest <= 0)
        return;
    const uint64_t rate = learn_rate(shortest);
    int64_t duration = end > wait->start ? ns_of(end - wait->start, rate) : 0;
    if (duration >= shortest && wait->call->computes) {
        const int64_t asleep = time_asleep(end, rate);
        duration = asleep < duration ? asleep : duration;
    }
    if (duration < shortest)
        return;
    const int64_t values[WAIT_VALUE_COUNT] = {
        [WAIT_STACK] = wait->stack, [WAIT_DURATION] = duration, [WAIT_HOLDER] = wait->holder};
    const struct record record = {.kind = RECORD_WAIT,
                                  .values = values,
                                  .value_count = WAIT_VALUE_COUNT,
                                  .text = wait->call->name,
                                  .text_size = (uint32_t)strlen(wait->call->name)};
    /* A shell's child waits a moment for its parent, and is still not worth a trace. */
    uint64_t idle_head = producer.head;
    producer_emit(&(struct event){.tag = TAG_RECORD, .stamp = end, .record = &record});
    if (duration < IDLE_CHILD_WAIT_NS)
        atomic_compare_exchange_strong(&the_control()->idle_head, &idle_head, producer.head);
}

static inline void open_wait(const struct blocking_call *call, uint32_t stack, int32_t holder)
{
    struct ring_open_wait *shown = &producer.ring->wait;
    const uint64_t start = stamp_now(producer.uses_cycles);
    if (call->computes &&
        start - last_usage.stamp > atomic_load_explicit(&usage_lasts, memory_order_relaxed))
        renew_usage(start);
    current = (struct wait){call, start, stack, holder};
    /* Release, both: pair with ring_read_wait(), and keep these stores between two of the start. */
    atomic_thread_fence(memory_order_release);
    memcpy(shown->call, call->name, sizeof shown->call);
    shown->stack = stack;
    shown->holder = holder;
    atomic_store_explicit(&shown->start, start, memory_order_release);
}

/* A call may return in a forked child, or in a later recording, whose lane does not show it. */
static inline bool close_wait(void)
{
    struct ring_open_wait *shown = &producer.ring->wait;
    /* Relaxed: this thread's own store. */
    const bool is_shown =
        current.call != NULL &&
        atomic_load_explicit(&shown->start, memory_order_relaxed) == current.start;
    if (is_shown) {
        atomic_store_explicit(&shown->start, 0, memory_order_relaxed); /* see open_wait() */
        const uint64_t end = stamp_now(producer.uses_cycles);
        if (end - current.start >= atomic_load_explicit(&shortest_wait, memory_order_relaxed))
            record_if_long(&current, end);
    }
    current.call = NULL;
    return is_shown;
}

/* A signal handler's blocking calls meanwhile are passed on unseen. */
static inline void set_inside(bool is_inside)
{
    atomic_signal_fence(memory_order_seq_cst);
    noting_wait_in = is_inside ? producer.generation : 0;
    atomic_signal_fence(memory_order_seq_cst);
}

void wait_begin(const struct blocking_call *call, int32_t holder, struct wait *outer)
{
    if (preload_settings.shortest_wait == WAITS_REST) {
        follow_tuning();
        outer->call = NULL;
        if (preload_settings.shortest_wait == WAITS_REST)
            return;
    }
    set_inside(true);
    *outer = current;
    if (outer->call != NULL && !close_wait())
        outer->call = NULL;
    const uint32_t stack = stack_of_call(outer, call);
    if (producer.ring != NULL)
        open_wait(call, stack, holder);
    set_inside(false);
}

void wait_end(const struct wait *outer)
{
    if (preload_settings.shortest_wait == WAITS_REST)
        follow_tuning();
    /* The call may have begun under another tuning. */
    if (current.call == NULL || !can_note_wait())
        return;
    set_inside(true);
    if (close_wait() && outer->call != NULL && producer.ring != NULL)
        open_wait(outer->call, outer->stack, outer->holder);
    set_inside(false);
}

void wait_abandon(void)
{
    set_inside(false);
    if (current.call != NULL)
        wait_end(&(struct wait){0});
}

void preload_end_wait(void)
{
    wait_abandon();
}
