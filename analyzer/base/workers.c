#include "analyzer/base/workers.h"

#include "analyzer/base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 7, /* more would only wait for the sink, and take memory */
    SPARE_JOBS = 4,
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t submitted;
    pthread_cond_t finished;
    STAILQ_HEAD(, job) waiting;
    bool closing;
    bool is_serial;
    size_t wanted;
    size_t started;
    pthread_t threads[MAX_THREADS];
};

struct workers *workers_create(void)
{
    struct workers *workers = memory_zeroed(1, sizeof *workers);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->submitted, NULL);
    pthread_cond_init(&workers->finished, NULL);
    STAILQ_INIT(&workers->waiting);
    cpu_set_t cores;
    const int others =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) - 1 : MAX_THREADS;
    workers->wanted = others < MAX_THREADS ? (size_t)others : MAX_THREADS;
    return workers;
}

struct workers *workers_create_serial(void)
{
    struct workers *workers = workers_create();
    workers->is_serial = true;
    workers->wanted = workers->wanted > 0;
    return workers;
}

size_t workers_backlog(const struct workers *workers)
{
    return workers->wanted + 1 + SPARE_JOBS;
}

/* Called with the lock. */
static void run_or_wait(struct workers *workers, pthread_cond_t *condition)
{
    struct job *job = STAILQ_FIRST(&workers->waiting);
    if (job == NULL) {
        pthread_cond_wait(condition, &workers->lock);
        return;
    }
    STAILQ_REMOVE_HEAD(&workers->waiting, link);
    pthread_mutex_unlock(&workers->lock);
    job->run(job);
    pthread_mutex_lock(&workers->lock);
    job->done = true;
    pthread_cond_signal(&workers->finished);
}

static void *work(void *context)
{
    struct workers *workers = context;
    pthread_mutex_lock(&workers->lock);
    while (!workers->closing)
        run_or_wait(workers, &workers->submitted);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

/* Signals stay with the main thread. If no thread can start, that one does the work. */
static void start_thread(struct workers *workers)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&workers->threads[workers->started], NULL, work, workers) == 0)
        workers->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void workers_submit(struct workers *workers, struct job *job)
{
    if (workers->started < workers->wanted)
        start_thread(workers);
    pthread_mutex_lock(&workers->lock);
    STAILQ_INSERT_TAIL(&workers->waiting, job, link);
    pthread_cond_signal(&workers->submitted);
    pthread_mutex_unlock(&workers->lock);
}

void workers_await(struct workers *workers, const struct job *job)
{
    pthread_mutex_lock(&workers->lock);
    while (!job->done) {
        if (workers->is_serial && workers->started > 0)
            pthread_cond_wait(&workers->finished, &workers->lock);
        else
            run_or_wait(workers, &workers->finished);
    }
    pthread_mutex_unlock(&workers->lock);
}

void workers_free(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_cond_broadcast(&workers->submitted);
    pthread_mutex_unlock(&workers->lock);
    for (size_t index = 0; index < workers->started; index++)
        pthread_join(workers->threads[index], NULL);
    pthread_cond_destroy(&workers->finished);
    pthread_cond_destroy(&workers->submitted);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
