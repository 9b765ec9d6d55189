/* Every weight comes from the thread's CPU clock, so together they are its CPU time whatever the
 * rate was. With the timer alone, a sample stands for all since the last. With a perf event too,
 * that one's samples stand for its period each. What they leave over was spent in the kernel, and
 * goes to the timer's next sample that comes from there. */
#include "writer/preload/sampling/sampling.h"

#include "writer/core/definitions.h"
#include "writer/core/notices.h"
#include "writer/core/producer.h"
#include "writer/library/crashes/signal_stack.h"
#include "writer/library/retuning.h"
#include "writer/preload/preload.h"
#include "writer/preload/sampling/handler.h"
#include "writer/preload/sampling/sources.h"
#include "writer/preload/signals/hooks.h"
#include "writer/unwind/unwind.h"

#include <errno.h>
#include <sys/syscall.h>

enum {
    /* A thread or a process that ends sooner pays for nothing but the timer's making. */
    FIRST_SAMPLE_NS = 3 * NS_PER_MS,
    PERF_AFTER_NS = 10 * NS_PER_MS,
    EVERY_TICK_NS = NS_PER_MS / 4,
    REST_NS = 20 * NS_PER_MS, /* between looks for a new tuning, while no samples are wanted */
    MOST_UNPAID_NS = 100 * NS_PER_MS,
    PERIOD_TO_COST = 8, /* the rate falls if samples cost more than that allows */
};

/* Times are nanoseconds of this thread's CPU clock. */
struct sampler {
    struct lane *lane; /* NULL: the thread is not sampled */
    uint32_t generation;
    bool is_paused;
    bool lacks_perf;
    uint64_t hz; /* that its timer and its event were set for; 0 at rest */
    int64_t start;
    int64_t last;        /* the end of the last sample */
    int64_t unpaid;      /* the host's time that no sample stands for yet; may be negative */
    int64_t recorder;    /* likewise ours */
    int64_t cost;        /* of a sample, lately */
    int64_t perf_period; /* 0 without an event */
    int64_t tick;        /* when the timer last fired */
    int64_t user_at_tick;
};

THREAD_LOCAL void (*volatile sampling_observer)(void);
static THREAD_LOCAL struct sampler sampler;
static _Atomic int given_way = -1; /* an enum notice_cause */

static int64_t cpu_time(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static bool is_sampled(void)
{
    return sampler.lane != NULL && sampler.generation == current_generation() &&
           atomic_load(&given_way) < 0;
}

static int64_t wanted_period(void)
{
    const int64_t asked = NS_PER_SECOND / (int64_t)preload_settings.cpu_hz;
    return asked > PERIOD_TO_COST * sampler.cost ? asked : PERIOD_TO_COST * sampler.cost;
}

/* A twentieth to an eighth more or less, so that work with the same period is met in every phase.
 * The clock's low digits are random enough. */
static int64_t varied(int64_t period)
{
    const uint64_t random = (uint64_t)sampler.last * 0x9E3779B97F4A7C15U >> 32;
    const int64_t change = period / 20 + period * (int64_t)(random / 2 % 75) / 1000;
    return random % 2 == 0 ? period + change : period - change;
}

static void write_sample(uint32_t stack, int64_t duration, unsigned flags)
{
    const int64_t values[CPU_VALUE_COUNT] = {
        [CPU_STACK] = stack,
        [CPU_DURATION] = duration,
        [CPU_FLAGS] = flags | (sampler.perf_period != 0 ? CPU_HAS_PERF : 0),
        [CPU_HZ] = (int64_t)preload_settings.cpu_hz,
    };
    const struct record record = {
        .kind = RECORD_CPU, .values = values, .value_count = CPU_VALUE_COUNT};
    const uint64_t stamp = producer.held_stamp >= producer.stamp ? producer.held_stamp : 0;
    if (!inside_writer)
        producer.held_stamp = 0; /* its call may have failed */
    producer_emit(&(struct event){.tag = TAG_RECORD, .stamp = stamp, .record = &record});
}

/* Our own time may have to wait for a sample that finds the ring free. */
static void write_recorder_time(int64_t least)
{
    if (sampler.recorder >= least && producer.busy == 0 && producer.lane == sampler.lane) {
        write_sample(0, sampler.recorder, CPU_IN_RECORDER);
        sampler.recorder = 0;
    }
}

static void charge(const ucontext_t *context, int64_t duration)
{
    sampler.unpaid -= duration;
    uint32_t stack = RECORDER_STACK;
    if (producer.busy == 0 && producer.lane == sampler.lane && !definitions_lock_is_own()) {
        const enum definitions_patience patience = definitions_patience;
        definitions_patience = PATIENCE_SHORT;
        stack = interrupted_stack(context);
        definitions_patience = patience;
    }
    if (stack == RECORDER_STACK)
        sampler.recorder += duration;
    else
        write_sample(stack, duration, 0);
    write_recorder_time(wanted_period());
}

static void renew_perf(void)
{
    const int64_t period = varied(wanted_period());
    sampler.lacks_perf = !perf_event_begin(sampler.lane, period);
    sampler.perf_period = sampler.lacks_perf ? 0 : period;
    if (is_sampled())
        cpu_timer_set(sampler.lane, EVERY_TICK_NS, EVERY_TICK_NS);
    else
        sources_end(sampler.lane); /* another thread has ended the sampling meanwhile */
}

static void at_perf_signal(const ucontext_t *context, bool is_last)
{
    /* The period includes a sample's cost, and time that a hypervisor took away. */
    const int64_t share = sampler.perf_period - sampler.cost;
    const int64_t most = sampler.unpaid + sampler.perf_period;
    if (share > 0 && most > 0)
        charge(context, share < most ? share : most);
    if (is_last || wanted_period() > 2 * sampler.perf_period)
        renew_perf();
}

static void at_tick_with_perf(const ucontext_t *context, int64_t now)
{
    const int64_t user = user_time();
    const bool was_in_kernel = 2 * (user - sampler.user_at_tick) < now - sampler.tick;
    sampler.user_at_tick = user;
    const bool has_stalled =
        !was_in_kernel && sampler.unpaid > MOST_UNPAID_NS + 4 * wanted_period();
    if (has_stalled || (was_in_kernel && sampler.unpaid > sampler.perf_period / 2))
        charge(context, sampler.unpaid);
    if (has_stalled)
        renew_perf();
}

static void at_tick(const ucontext_t *context, int64_t now)
{
    if (sampler.unpaid > 0)
        charge(context, sampler.unpaid);
    const int64_t period = varied(wanted_period());
    if (!sampler.lacks_perf && now - sampler.start >= PERF_AFTER_NS) {
        renew_perf();
        sampler.user_at_tick = user_time();
    } else {
        cpu_timer_set(sampler.lane, period, period);
    }
}

/* Starts afresh if the tuning has changed. False if this signal is to give no sample. */
static bool keeps_its_rate(void)
{
    follow_tuning();
    const uint64_t hz = preload_settings.sampler_rests ? 0 : preload_settings.cpu_hz;
    if (hz == sampler.hz && hz != 0)
        return true;
    perf_event_end(sampler.lane);
    sampler = (struct sampler){sampler.lane, sampler.generation, .hz = hz};
    if (hz != 0)
        sampler.start = sampler.last = cpu_time();
    const int64_t next = hz != 0 ? FIRST_SAMPLE_NS : REST_NS;
    cpu_timer_set(sampler.lane, next, next);
    return false;
}

static void take_sample(const siginfo_t *info, const ucontext_t *context)
{
    if (!is_sampled() || sampler.is_paused || !keeps_its_rate())
        return;
    const int64_t now = cpu_time();
    sampler.unpaid += now - sampler.last;
    if (atomic_load(&sampler.lane->perf_page) == NULL)
        sampler.perf_period = 0;
    if (info->si_code == SI_TIMER) {
        (sampler.perf_period != 0 ? at_tick_with_perf : at_tick)(context, now);
        sampler.tick = now;
    } else if (sampler.perf_period != 0) {
        at_perf_signal(context, info->si_code == POLL_HUP);
    }
    if (sampling_observer != NULL)
        sampling_observer();
    sampler.last = cpu_time();
    const int64_t cost = sampler.last - now;
    sampler.recorder += cost;
    /* One dear sample, such as the first in a library, says little about the next. */
    const int64_t usual = wanted_period() / 2;
    sampler.cost += ((cost < usual ? cost : usual) - sampler.cost) / 16;
}

static void start_timer(void)
{
    const int error = cpu_timer_open(sampler.lane);
    if (error != 0) {
        notices_tell(NOTICE_NO_SAMPLES, NULL, getpid(), -error);
        sampler.lane = NULL;
    } else if (is_sampled()) {
        cpu_timer_set(sampler.lane, FIRST_SAMPLE_NS, FIRST_SAMPLE_NS);
    } else {
        sources_end(sampler.lane);
    }
}

/* A child of vfork has its parent's thread-local data, but none of its timers. */
static bool is_own_thread(void)
{
    return is_sampled() && atomic_load(&sampler.lane->owner) == gettid();
}

void sampling_pause(void)
{
    if (!is_own_thread() || sampler.is_paused)
        return;
    sampler.is_paused = true;
    atomic_signal_fence(memory_order_seq_cst);
    sources_end(sampler.lane);
    handler_discard_pending();
}

void sampling_resume(void)
{
    if (!sampler.is_paused || !is_own_thread())
        return;
    const int saved_errno = errno;
    sampler.is_paused = false;
    start_timer();
    errno = saved_errno;
}

void sampling_leave_handlers(void)
{
    if (is_sampled() && !sampler.is_paused)
        signals_leave_handlers();
}

static void leave_thread_unsampled(void)
{
    sampling_pause();
    sampler.lane = NULL;
    notices_tell(NOTICE_SIGNAL_STACK, NULL, getpid(), 0);
}

static void follow_signal_stack(const stack_t *stack)
{
    const int saved_errno = errno;
    if (is_own_thread() && !signal_stack_suffices(stack))
        leave_thread_unsampled();
    errno = saved_errno;
}

void preload_thread_joins(void)
{
    if (preload_settings.cpu_hz == 0 || atomic_load(&given_way) >= 0 || producer.has_exited ||
        producer.lane == NULL || is_sampled())
        return;
    sampler.lane = NULL;
    sources_end(producer.lane); /* of a thread that ended without its destructors */
    signal_stack_changes = follow_signal_stack;
    if (!signal_stack_open()) {
        leave_thread_unsampled();
        return;
    }
    handler_install(take_sample);
    const int64_t now = cpu_time();
    sampler = (struct sampler){producer.lane, producer.generation, .start = now, .last = now,
                               .hz = preload_settings.sampler_rests ? 0 : preload_settings.cpu_hz};
    start_timer();
}

void preload_thread_leaves(void)
{
    if (is_sampled()) {
        struct lane *lane = sampler.lane;
        sampler.is_paused = true;
        atomic_signal_fence(memory_order_seq_cst);
        sources_end(lane);
        write_recorder_time(1);
    }
    sampler.lane = NULL;
}

void preload_end_sampling(void)
{
    struct recording *recording = the_recording();
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++)
        sources_end(&recording->lanes[i]);
}

void sampling_give_way(enum notice_cause cause)
{
    if (preload_settings.cpu_hz == 0 || recording_is_borrowed())
        return;
    sampling_pause();
    if (atomic_exchange(&given_way, (int)cause) < 0 && current_generation() != 0)
        notices_tell(cause, NULL, getpid(), 0);
    preload_end_sampling();
    retuning_lose_sampler();
}

bool sampling_has_given_way(void)
{
    return atomic_load(&given_way) >= 0;
}

bool sampling_is_forbidden(void)
{
    return atomic_load(&given_way) == NOTICE_SAMPLING_FILTERED;
}

void sampling_watch_call(long number, long first, long second)
{
    const void *given = (const void *)(number == SYS_sigaltstack ? first : second);
    if (preload_settings.cpu_hz == 0 || current_generation() == 0 || !is_readable(given))
        return;
    if (number == SYS_sigaltstack) {
        follow_signal_stack(given);
    } else if (number == SYS_rt_sigaction) {
        if ((int)first == SAMPLE_SIGNAL)
            sampling_give_way(NOTICE_SIGNAL_TAKEN);
    } else {
        const bool is_in_set = (*(const uint64_t *)given & SAMPLE_SIGNAL_BIT) != 0;
        if (is_in_set && (int)first != SIG_UNBLOCK)
            sampling_pause();
        else if (is_in_set || (int)first == SIG_SETMASK)
            sampling_resume();
    }
}
