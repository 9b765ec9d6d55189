/* The writer's own blocking calls, which are not the host's waits. The preload library is linked
 * with --wrap for each, so they go past its hooks. */
#include "writer/preload/dynamic.h"
#include "writer/preload/waits/calls.h"

/* A sanitizer must not see half of what we do: see sanitizer_bypass(). */
#define OWN(symbol)                                                                           \
    blocking_function own_##symbol __asm__("__wrap_" #symbol);                                \
    long own_##symbol(WORD_PARAMETERS)                                                        \
    {                                                                                         \
        static void *_Atomic cache;                                                           \
        void *next = preload_settings.has_sanitizer ? c_library_function(#symbol)             \
                                                    : (void *)next_blocking(&cache, #symbol); \
        return ((blocking_function *)next)(WORD_ARGUMENTS);                                   \
    }

/* clang-format off */
OWN(pthread_mutex_lock) OWN(pthread_mutex_timedlock) OWN(flock) OWN(nanosleep) OWN(poll)
OWN(read) OWN(pread) OWN(write) OWN(pwrite) OWN(sendfile) OWN(connect) OWN(sendmsg) OWN(recvmsg)
    /* clang-format on */
