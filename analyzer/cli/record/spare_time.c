#include "analyzer/cli/record/spare_time.h"

#include "analyzer/base/memory.h"
#include "analyzer/collector/cpu_quota.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_SECOND = 1000 * 1000 * 1000,
    SHORTEST_REST_NS = 20 * 1000 * 1000,
    AGE_PER_REST = 16,
    REST_PER_WORK = 3,
    LOOKS_BEFORE_GIVING_WAY = 12, /* since the collector runs for a moment at each start and exit */
    BETWEEN_LOOKS_NS = 200 * 1000,
};

struct spare_time {
    void (*begin)(void *context);
    void (*turn)(void *context, struct spare_time *time);
    void *context;
    pthread_t thread;
    sigset_t callers_mask;
    sem_t stop;
    _Atomic bool is_over;
    bool is_turn_over;
    int load_file;
    int cores;
};

static int64_t time_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static void rest(struct spare_time *time, int64_t duration)
{
    const int64_t end = time_on(CLOCK_MONOTONIC) + duration;
    sem_clockwait(&time->stop, CLOCK_MONOTONIC,
                  &(struct timespec){end / NS_PER_SECOND, end % NS_PER_SECOND});
}

/* "0.20 0.18 0.12 2/80 11206" has 2 threads that want a core, of which this is one. They are
 * the whole machine's, so too many where we may use only some cores. 0 where they are hidden. */
static long runnable_threads(const struct spare_time *time)
{
    char text[128] = "";
    (void)!pread(time->load_file, text, sizeof text - 1, 0);
    const char *space = memrchr(text, ' ', strcspn(text, "/"));
    return space != NULL ? strtol(space, NULL, 10) : 0;
}

bool spare_time_is_over(const struct spare_time *time)
{
    return atomic_load(&time->is_over);
}

bool spare_time_remains(struct spare_time *time)
{
    for (int look = 1; !time->is_turn_over && !spare_time_is_over(time); look++) {
        if (runnable_threads(time) <= time->cores)
            return true;
        time->is_turn_over = look == LOOKS_BEFORE_GIVING_WAY;
        rest(time, BETWEEN_LOOKS_NS);
    }
    return false;
}

static void *work(void *argument)
{
    struct spare_time *time = argument;
    pthread_sigmask(SIG_SETMASK, &time->callers_mask, NULL);
    /* Its waking then takes no core from the command. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    const int64_t start = time_on(CLOCK_MONOTONIC);
    time->begin(time->context);
    /* Under a quota, work on an idle core is still taken from the command. */
    const bool can_find_spare_time = runnable_threads(time) > 0 && !cpu_quota_applies();
    while (can_find_spare_time && !spare_time_is_over(time)) {
        const int64_t before = time_on(CLOCK_THREAD_CPUTIME_ID);
        time->is_turn_over = false;
        if (spare_time_remains(time))
            time->turn(time->context, time);
        const int64_t earned = (time_on(CLOCK_THREAD_CPUTIME_ID) - before) * REST_PER_WORK;
        const int64_t by_age = (time_on(CLOCK_MONOTONIC) - start) / AGE_PER_REST;
        if (!spare_time_is_over(time))
            rest(time, MAX(MAX(earned, by_age), SHORTEST_REST_NS));
    }
    return NULL;
}

static bool is_memory_limited(void)
{
    struct rlimit space;
    struct rlimit data;
    return getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY ||
           getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY;
}

static void release(struct spare_time *time)
{
    pthread_sigmask(SIG_SETMASK, &time->callers_mask, NULL);
    if (time->load_file >= 0)
        close(time->load_file);
    sem_destroy(&time->stop);
    free(time);
}

struct spare_time *spare_time_start(void (*begin)(void *context),
                                    void (*turn)(void *context, struct spare_time *time),
                                    void *context)
{
    /* To run out of memory is to exit, and to leave the command without its stand-in. */
    if (is_memory_limited())
        return NULL;
    struct spare_time *time = memory_zeroed(1, sizeof *time);
    cpu_set_t cores;
    *time = (struct spare_time){
        .begin = begin,
        .turn = turn,
        .context = context,
        .load_file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
        .cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE};
    sem_init(&time->stop, 0, 0);
    /* The signal of the demangler's limit on CPU time must find the thread that works. */
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGVTALRM);
    pthread_sigmask(SIG_BLOCK, &timer, &time->callers_mask);
    if (pthread_create(&time->thread, NULL, work, time) == 0)
        return time;
    release(time);
    return NULL;
}

void spare_time_stop(struct spare_time *time)
{
    if (time == NULL)
        return;
    atomic_store(&time->is_over, true);
    sem_post(&time->stop);
    pthread_join(time->thread, NULL);
    release(time);
}
