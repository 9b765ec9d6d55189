#include "analyzer/collector/crew.h"

#include "analyzer/collector/bells.h"
#include "analyzer/collector/drains.h"
#include "analyzer/collector/host.h"
#include "writer/core/common/clock.h"

#include <sched.h>

enum {
    STACK_BYTES = 512 << 10,
    MAX_HOSTS = MAX_BELLS - 1,
};

struct worker {
    struct worker *next;
    struct bell news;
    _Atomic unsigned load; /* its hosts, with those that it has yet to take up */
    struct host *_Atomic arrivals;
    struct host *hosts[MAX_HOSTS];
    size_t count;
};

static struct worker *workers;
static int worker_count;

static void take_turns(struct worker *worker)
{
    for (size_t i = 0; i < worker->count;) {
        struct host *host = worker->hosts[i];
        const bool is_due = bell_count(host_bell(host)) != host->rings_seen ||
                            clock_ns(CLOCK_MONOTONIC) >= host->due;
        if (!is_due || host_take_turn(host)) {
            i++;
        } else {
            worker->hosts[i] = worker->hosts[--worker->count];
            atomic_fetch_sub(&worker->load, 1);
        }
    }
}

static void rest(struct worker *worker, uint32_t news_seen)
{
    struct awaited_bell bells[MAX_BELLS];
    int64_t deadline = drains_expire();
    for (size_t i = 0; i < worker->count; i++) {
        const struct host *host = worker->hosts[i];
        bells[i] = (struct awaited_bell){host_bell(host), host->rings_seen};
        deadline = host->due < deadline ? host->due : deadline;
    }
    bells[worker->count] = (struct awaited_bell){&worker->news, news_seen};
    bells_wait(bells, worker->count + 1, deadline);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (;;) {
        const uint32_t news_seen = bell_count(&worker->news);
        for (struct host *host = atomic_exchange(&worker->arrivals, NULL); host != NULL;
             host = host->next_arrival)
            worker->hosts[worker->count++] = host;
        take_turns(worker);
        rest(worker, news_seen);
    }
    return NULL;
}

static struct worker *add_worker(void)
{
    struct worker *worker = calloc(1, sizeof *worker);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (worker != NULL && pthread_create(&thread, &attributes, work, worker) == 0) {
        worker->next = workers;
        workers = worker;
        worker_count++;
    } else {
        free(worker);
        worker = NULL;
    }
    pthread_attr_destroy(&attributes);
    return worker;
}

struct worker *crew_find_worker(void)
{
    static unsigned capacity;
    static int cores;
    if (capacity == 0) {
        cpu_set_t allowed;
        cores =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
        capacity = bells_can_be_awaited_together() ? MAX_HOSTS : 1;
    }
    struct worker *least = NULL;
    unsigned least_load = capacity;
    for (struct worker *worker = workers; worker != NULL; worker = worker->next) {
        const unsigned load = atomic_load(&worker->load);
        least = load < least_load ? worker : least;
        least_load = load < least_load ? load : least_load;
    }
    struct worker *added =
        least == NULL || (least_load > 0 && worker_count < cores) ? add_worker() : NULL;
    return added != NULL ? added : least;
}

void crew_assign(struct worker *worker, struct host *host)
{
    atomic_fetch_add(&worker->load, 1);
    host->next_arrival = atomic_load(&worker->arrivals);
    while (!atomic_compare_exchange_weak(&worker->arrivals, &host->next_arrival, host))
        continue;
    bell_ring(&worker->news);
}
