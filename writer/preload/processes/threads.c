/* A thread's root span starts with the thread. */
#include "writer/preload/preload.h"

#include "writer/core/producer.h"

#include <threads.h>

DECLARE_NEXT(pthread_create);
DECLARE_NEXT(thrd_create);

struct thread_start {
    void *(*run_posix)(void *);
    thrd_start_t run_c11;
    void *argument;
};

enum {
    MAX_STARTING = 1024
};

/* Not from malloc: a thread that frees gets an arena, and with it 64 MiB of address space. */
static struct thread_start starts[MAX_STARTING];
static _Atomic bool is_taken[MAX_STARTING];

/* NULL if the thread is to start without us, and join at its first event. */
static struct thread_start *copy_start(struct thread_start start)
{
    if (inside_writer)
        return NULL;
    preload_start();
    /* A forked child's recording starts while no other thread can close its descriptors. */
    producer_join();
    for (size_t i = 0; i < MAX_STARTING; i++) {
        if (!atomic_load(&is_taken[i]) && !atomic_exchange(&is_taken[i], true)) {
            starts[i] = start;
            return &starts[i];
        }
    }
    return NULL;
}

static void release_start(const struct thread_start *copy)
{
    atomic_store(&is_taken[copy - starts], false);
}

static struct thread_start join_recording(const struct thread_start *copy)
{
    const struct thread_start start = *copy;
    release_start(copy);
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
        release_start(copy);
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
        release_start(copy);
    return result;
}
