/* What is particular to libpasstrace.a. */
#include "writer/core/recording.h"
#include "writer/library/api.h"
#include "writer/library/lifecycle.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

static const struct api *_Atomic chosen;

/* Before the program's own constructors, and so before any signal handler. */
__attribute__((constructor(101))) static void choose(void)
{
    const int saved_errno = errno;
    preload_api_function *ask = (preload_api_function *)dlsym(RTLD_DEFAULT, PRELOAD_API_SYMBOL);
    if (ask == NULL)
        dlerror();
    const struct api *preloaded = ask != NULL ? ask() : NULL;
    /* An older preload library lacks some of our calls: it is then left to record alone. */
    const bool forwards = preloaded != NULL && preloaded->size >= sizeof *preloaded;
    if (forwards)
        __atomic_store_n(&passtrace_recording, WANTS_EVENTS | WANTS_ALLOCATIONS,
                         __ATOMIC_RELAXED); /* only a hint */
    /* Relaxed, here and below: both tables are constant. */
    atomic_store_explicit(&chosen, forwards ? preloaded : &own_api, memory_order_relaxed);
    errno = saved_errno;
}

const struct api *forward_api(void)
{
    if (atomic_load_explicit(&chosen, memory_order_relaxed) == NULL)
        choose();
    const struct api *api = atomic_load_explicit(&chosen, memory_order_relaxed);
    return api == &own_api ? NULL : api;
}

/* The last destructor of its program or plug-in. A plug-in's code goes away next, so the drain
 * thread must end here. */
__attribute__((destructor(101))) static void finish(void)
{
    lifecycle_unload();
}
