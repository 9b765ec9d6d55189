/* A pool of threads, which knows nothing of passtrace: a job carries its own task. */
#ifndef CURRY_POOL_H
#define CURRY_POOL_H

#include <stddef.h>

typedef struct Work {
    void *(*function)(void *argument);
    void *argument;
} Work;

/* Runs the items in any order, and returns when all are done. */
void pool_run(const Work *items, size_t count);

#endif
