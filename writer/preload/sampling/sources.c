#include "writer/preload/sampling/sources.h"

#include "writer/core/common/clock.h"
#include "writer/preload/preload.h"
#include "writer/preload/sampling/handler.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

enum {
    THREAD_USER_CLOCK = -3, /* the kernel's CPUCLOCK_VIRT of the calling thread */
    /* They queue up while the signal is blocked, and one that finds the user's queue full becomes
     * SIGIO, which kills. */
    SIGNALS_OF_AN_EVENT = 1024,
    LEAST_QUEUE = 4 * SIGNALS_OF_AN_EVENT,
#ifdef __x86_64__
    FIRST_PATIENT_KERNEL = 510,
#else
    FIRST_PATIENT_KERNEL = 516,
#endif
};

static _Atomic bool host_uses_queue;

/* An older kernel sends the signal from the tick itself, also in the middle of a system call. */
static clockid_t safe_clock(void)
{
    static _Atomic clockid_t chosen;
    struct utsname system;
    if (atomic_load(&chosen) == 0 && uname(&system) == 0) {
        char *minor = NULL;
        const long major = strtol(system.release, &minor, 10);
        if (major * 100 + strtol(minor + 1, NULL, 10) >= FIRST_PATIENT_KERNEL)
            atomic_store(&chosen, CLOCK_THREAD_CPUTIME_ID);
    }
    return atomic_load(&chosen) != 0 ? atomic_load(&chosen) : THREAD_USER_CLOCK;
}

int cpu_timer_open(struct lane *lane)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = atomic_load(&lane->owner);
    int timer = 0;
    const long error = system_call(SYS_timer_create, safe_clock(), (long)&event, (long)&timer, 0);
    if (error == 0)
        atomic_store(&lane->cpu_timer, timer + 1);
    return (int)error;
}

void cpu_timer_set(const struct lane *lane, int64_t first, int64_t interval)
{
    const struct itimerspec times = {
        .it_value = {first / NS_PER_SECOND, first % NS_PER_SECOND},
        .it_interval = {interval / NS_PER_SECOND, interval % NS_PER_SECOND},
    };
    system_call(SYS_timer_settime, atomic_load(&lane->cpu_timer) - 1, 0, (long)&times, 0);
}

/* A seccomp filter may kill for the mere attempt. */
static bool perf_is_safe(void)
{
    struct rlimit queue;
    return !atomic_load(&host_uses_queue) && !may_be_filtered() &&
           getrlimit(RLIMIT_SIGPENDING, &queue) == 0 && queue.rlim_cur >= LEAST_QUEUE;
}

/* The mapping keeps the event, so no descriptor stays open. A fork does not copy it. */
static void *map_event(int event, pid_t tid)
{
    const struct f_owner_ex owner = {F_OWNER_TID, tid};
    if (system_call(SYS_fcntl, event, F_SETOWN_EX, (long)&owner, 0) != 0 ||
        system_call(SYS_fcntl, event, F_SETSIG, SAMPLE_SIGNAL, 0) != 0 ||
        system_call(SYS_fcntl, event, F_SETFL, O_ASYNC, 0) != 0 ||
        system_call(SYS_ioctl, event, PERF_EVENT_IOC_REFRESH, SIGNALS_OF_AN_EVENT, 0) != 0)
        return NULL;
    void *page = mmap(NULL, whole_pages(1), PROT_READ, MAP_SHARED, event, 0);
    return page != MAP_FAILED ? page : NULL;
}

bool perf_event_begin(struct lane *lane, int64_t period)
{
    perf_event_end(lane);
    const struct perf_event_attr wish = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = (uint64_t)period,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    const long event = perf_is_safe()
                           ? syscall(SYS_perf_event_open, &wish, 0L, -1L, -1L, PERF_FLAG_FD_CLOEXEC)
                           : -1;
    if (event < 0)
        return false;
    void *page = map_event((int)event, atomic_load(&lane->owner));
    system_call(SYS_close, event, 0, 0, 0);
    atomic_store(&lane->perf_page, page);
    if (atomic_load(&host_uses_queue))
        perf_event_end(lane);
    return page != NULL;
}

void perf_event_end(struct lane *lane)
{
    void *page = atomic_exchange(&lane->perf_page, NULL);
    if (page != NULL)
        munmap(page, whole_pages(1));
}

void sources_end(struct lane *lane)
{
    const int timer = atomic_exchange(&lane->cpu_timer, 0);
    if (timer != 0)
        system_call(SYS_timer_delete, timer - 1, 0, 0, 0);
    perf_event_end(lane);
}

int64_t user_time(void)
{
    return clock_ns(THREAD_USER_CLOCK);
}

/* A host that queues signals, or limits the queue, may fill it. The timer's has its place. */
static void leave_queue_to_host(void)
{
    struct recording *recording = the_recording();
    if (atomic_exchange(&host_uses_queue, true))
        return;
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++)
        perf_event_end(&recording->lanes[i]);
}

#define QUEUE_HOOK(name, uses_queue, parameters, arguments)                 \
    HOOK int hook_##name parameters __asm__(#name);                         \
    DECLARE_NEXT(name);                                                     \
    int hook_##name parameters                                              \
    {                                                                       \
        if (uses_queue)                                                     \
            leave_queue_to_host();                                          \
        __typeof__(&hook_##name) next =                                     \
            (__typeof__(&hook_##name))next_definition(&next_##name, #name); \
        return next arguments;                                              \
    }

QUEUE_HOOK(sigqueue, true, (pid_t pid, int number, union sigval value), (pid, number, value))
QUEUE_HOOK(pthread_sigqueue, true, (pthread_t thread, int number, union sigval value),
           (thread, number, value))
QUEUE_HOOK(setrlimit, kind == RLIMIT_SIGPENDING, (int kind, const void *limit), (kind, limit))
QUEUE_HOOK(setrlimit64, kind == RLIMIT_SIGPENDING, (int kind, const void *limit), (kind, limit))
