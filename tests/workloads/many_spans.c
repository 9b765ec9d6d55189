/* many_spans SPANS THREADS: a large trace in the shape of a compiler's or a service's, set up by
 * the environment. Each thread runs jobs of 1,000 spans, nested at random up to 8 deep. */
#include <passtrace.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NAMES = 64,
    JOB_SPANS = 1000,
    MAX_DEPTH = 8,
    CALLEES = 3, /* of each name, so that there are some thousands of call paths */
    MAX_THREADS = 64,
};

struct worker {
    pthread_t thread;
    uint64_t random;
    long jobs;
    int spans_left;
};

static passtrace_name names[NAMES];

static uint32_t random_below(struct worker *worker, uint32_t bound)
{
    worker->random = worker->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((worker->random >> 32) * bound >> 32);
}

static void call(struct worker *worker, uint32_t caller, int depth)
{
    const uint32_t name = (caller * CALLEES + 1 + random_below(worker, CALLEES)) % NAMES;
    worker->spans_left--;
    passtrace_begin(names[name]);
    for (uint32_t children = depth < MAX_DEPTH ? random_below(worker, 4) : 0;
         children > 0 && worker->spans_left > 0; children--)
        call(worker, name, depth + 1);
    passtrace_end();
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (long job = 0; job < worker->jobs; job++) {
        PASSTRACE_SCOPE("job");
        for (worker->spans_left = JOB_SPANS - 1; worker->spans_left > 0;)
            call(worker, 0, 1);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < NAMES; i++) {
        char text[32];
        snprintf(text, sizeof text, "pass_%d", i);
        names[i] = passtrace_intern(text);
    }
    const long threads = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > MAX_THREADS || passtrace_start(NULL) != 0)
        return 2;
    static struct worker workers[MAX_THREADS];
    for (long i = 0; i < threads; i++) {
        workers[i].random = (uint64_t)i + 1;
        workers[i].jobs = strtol(argv[1], NULL, 10) / JOB_SPANS / threads;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return 1;
    }
    for (long i = 0; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
    return passtrace_stop() != 0;
}
