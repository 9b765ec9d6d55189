/* Locks, conditions and joins. A lock is tried first, so that a free one costs next to nothing. */
#include "writer/preload/dynamic.h"
#include "writer/preload/waits/calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>

enum {
    /* In glibc's kind of a mutex: robust, or with a protocol for priorities. Trying one of those
     * is not always the same as locking it. */
    MUTEX_IS_SPECIAL = 16 | 32 | 64,
};

typedef int lock_function(void *lock);

struct lock_functions {
    void *_Atomic next;
    lock_function *_Atomic attempt; /* NULL until known */
};

static int never_succeeds(void *lock)
{
    (void)lock;
    return EBUSY;
}

/* Another library's lock of that name may be of another shape, or count its calls. */
static void find_attempt(struct lock_functions *functions, const char *symbol, const char *attempt)
{
    const bool is_plain =
        (void *)next_blocking(&functions->next, symbol) == c_library_function(symbol);
    /* Relaxed: see next_definition(). */
    atomic_store_explicit(&functions->attempt,
                          is_plain ? (lock_function *)c_library_function(attempt) : never_succeeds,
                          memory_order_relaxed);
}

static inline bool is_ordinary(const pthread_mutex_t *mutex)
{
    return (mutex->__data.__kind & MUTEX_IS_SPECIAL) == 0;
}

static int32_t holder_of_mutex(const pthread_mutex_t *mutex)
{
    const int32_t owner = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED); /* a hint */
    return owner > 0 && owner <= FUTEX_TID_MASK ? owner : 0;
}

static int32_t holder_of_rwlock(const pthread_rwlock_t *lock)
{
    return __atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED); /* a hint */
}

/* `attempt` is set only once waits are recorded, which they then are for good. */
#define LOCKS(symbol, attempt_symbol, may_try, holder)                                        \
    static struct lock_functions functions_##symbol;                                          \
    static __attribute__((noinline)) int await_##symbol(void *lock)                           \
    {                                                                                         \
        static const struct blocking_call call = {#symbol, false};                            \
        struct lock_functions *functions = &functions_##symbol;                               \
        blocking_function *next = next_blocking(&functions->next, #symbol);                   \
        if (!sees_waits())                                                                    \
            return ((lock_function *)(void *)next)(lock);                                     \
        if (functions->attempt == NULL)                                                       \
            find_attempt(functions, #symbol, #attempt_symbol);                                \
        return (int)call_watched((long)lock, 0, 0, 0, 0, 0, next, &call,                      \
                                 functions->attempt != never_succeeds ? (holder) : 0);        \
    }                                                                                         \
    HOOK lock_function hook_##symbol __asm__(#symbol);                                        \
    int hook_##symbol(void *lock)                                                             \
    {                                                                                         \
        lock_function *attempt =                                                              \
            atomic_load_explicit(&functions_##symbol.attempt, memory_order_relaxed);          \
        return attempt != NULL && (may_try) && attempt(lock) == 0 ? 0 : await_##symbol(lock); \
    }

LOCKS(pthread_mutex_lock, pthread_mutex_trylock, is_ordinary(lock), holder_of_mutex(lock))
LOCKS(mtx_lock, mtx_trylock, true, holder_of_mutex(lock))
LOCKS(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, true, holder_of_rwlock(lock))
LOCKS(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, true, holder_of_rwlock(lock))

/* These are not tried first: they check their deadline, or for a cancellation, even when they need
 * not wait. */
/* clang-format off */
SLEEPS(pthread_mutex_timedlock) SLEEPS(pthread_mutex_clocklock) SLEEPS(mtx_timedlock)
SLEEPS(pthread_rwlock_timedrdlock) SLEEPS(pthread_rwlock_clockrdlock)
SLEEPS(pthread_rwlock_timedwrlock) SLEEPS(pthread_rwlock_clockwrlock)
SLEEPS(sem_wait) SLEEPS(sem_timedwait) SLEEPS(sem_clockwait)
SLEEPS(pthread_barrier_wait) SLEEPS(pthread_cond_clockwait) SLEEPS(cnd_wait) SLEEPS(cnd_timedwait)
SLEEPS(pthread_join) SLEEPS(pthread_timedjoin_np) SLEEPS(pthread_clockjoin_np) SLEEPS(thrd_join)
/* clang-format on */

#ifdef __x86_64__
/* Programs linked before glibc 2.3.2 have conditions of another shape. Theirs are passed on. */
#define CONDITION(symbol)                                                          \
    HOOK blocking_function versioned_##symbol, versioned_old_##symbol;             \
    WRAPPER(versioned_##symbol, #symbol, #symbol, false, true)                     \
    long versioned_old_##symbol(WORD_PARAMETERS)                                   \
    {                                                                              \
        static blocking_function *_Atomic next;                                    \
        if (next == NULL)                                                          \
            next = (blocking_function *)dlvsym(RTLD_NEXT, #symbol, "GLIBC_2.2.5"); \
        return next(WORD_ARGUMENTS);                                               \
    }                                                                              \
    __asm__(".symver versioned_" #symbol ", " #symbol "@@GLIBC_2.3.2\n"            \
            ".symver versioned_old_" #symbol ", " #symbol "@GLIBC_2.2.5");
#else
#define CONDITION SLEEPS
#endif

                        CONDITION(pthread_cond_wait) CONDITION(pthread_cond_timedwait)

                            const struct blocking_call futex_call = {"futex", false};

bool futex_may_block(long operation)
{
    const unsigned blocking = 1 << FUTEX_WAIT | 1 << FUTEX_WAIT_BITSET | 1 << FUTEX_LOCK_PI |
                              1 << FUTEX_LOCK_PI2 | 1 << FUTEX_WAIT_REQUEUE_PI;
    const unsigned command = (unsigned)(operation & FUTEX_CMD_MASK);
    return command <= FUTEX_LOCK_PI2 && (blocking >> command & 1) != 0;
}
