#include "writer/profile/thread.h"

#include "format/buffer.h"

#include <errno.h>
#include <unistd.h>

enum {
    CHECKED_FOR_REUSE = 8
};

THREAD_LOCAL struct thread_profile *own_profile;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_profile *first;
static struct thread_profile *next_to_check;

static void lock_for_fork(void)
{
    sample_before_fork();
    pthread_mutex_lock(&lock);
}

void profile_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void unlock_in_child(void)
{
    if (own_profile != NULL)
        own_profile->tid = gettid();
    sample_after_fork();
    profile_unlock();
}

static void watch_forks(void)
{
    pthread_atfork(lock_for_fork, profile_unlock, unlock_in_child);
}

void profile_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
}

struct thread_profile *first_thread_profile(void)
{
    return first;
}

/* A few at a time, in turn, which keeps the list within a small multiple of the live threads. */
static struct thread_profile *find_abandoned(void)
{
    for (int i = 0; i < CHECKED_FOR_REUSE && first != NULL; i++) {
        struct thread_profile *profile = next_to_check != NULL ? next_to_check : first;
        next_to_check = profile->next;
        if (thread_is_gone(profile->tid))
            return profile;
    }
    return NULL;
}

/* The totals stay: they are the process's. */
static void forget_last_thread(struct thread_profile *profile)
{
    profile->frame_count = 0;
    profile->frames_beyond = 0;
    profile->first_frame = 0;
    profile->own_frames_beyond = 0;
    profile->gc_depth = 0;
    for (int slot = 0; slot <= RING_MAX_CELLS; slot++)
        profile->tallies[slot].armed = 0;
}

struct thread_profile *thread_profile(void)
{
    if (own_profile != NULL)
        return own_profile;
    const int saved_errno = errno;
    profile_lock();
    struct thread_profile *profile = find_abandoned();
    if (profile != NULL) {
        forget_last_thread(profile);
    } else if ((profile = pages_map(sizeof *profile)) != NULL) {
        profile->next = first;
        first = profile;
    }
    if (profile != NULL)
        profile->tid = gettid();
    profile_unlock();
    errno = saved_errno;
    return own_profile = profile;
}
