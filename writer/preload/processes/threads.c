/* A thread's root span starts with the thread. */
#include "writer/preload/preload.h"

#include "writer/core/producer.h"

#include <stdlib.h>
#include <threads.h>

DECLARE_NEXT(malloc);
DECLARE_NEXT(free);
DECLARE_NEXT(pthread_create);
DECLARE_NEXT(thrd_create);

struct thread_start {
    void *(*run_posix)(void *);
    thrd_start_t run_c11;
    void *argument;
};

/* NULL if the thread is to start without us. */
static struct thread_start *copy_start(struct thread_start start)
{
    if (inside_writer)
        return NULL;
    preload_start();
    struct thread_start *copy = NEXT(malloc)(sizeof *copy);
    if (copy != NULL)
        *copy = start;
    return copy;
}

static struct thread_start join_recording(struct thread_start *copy)
{
    const struct thread_start start = *copy;
    NEXT(free)(copy);
    producer_join();
    return start;
}

static void *run_posix_thread(void *copy)
{
    const struct thread_start start = join_recording(copy);
    return start.run_posix(start.argument);
}

static int run_c11_thread(void *copy)
{
    const struct thread_start start = join_recording(copy);
    return start.run_c11(start.argument);
}

HOOK int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                        void *argument)
{
    __typeof__(&pthread_create) next = NEXT(pthread_create);
    struct thread_start *copy =
        copy_start((struct thread_start){.run_posix = run, .argument = argument});
    if (copy == NULL)
        return next(thread, attributes, run, argument);
    const int error = next(thread, attributes, run_posix_thread, copy);
    if (error != 0)
        NEXT(free)(copy);
    return error;
}

/* The C library's goes straight to its own pthread_create. */
HOOK int thrd_create(thrd_t *thread, thrd_start_t run, void *argument)
{
    __typeof__(&thrd_create) next = NEXT(thrd_create);
    struct thread_start *copy =
        copy_start((struct thread_start){.run_c11 = run, .argument = argument});
    if (copy == NULL)
        return next(thread, run, argument);
    const int result = next(thread, run_c11_thread, copy);
    if (result != thrd_success)
        NEXT(free)(copy);
    return result;
}
