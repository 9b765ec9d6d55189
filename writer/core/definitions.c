#include "writer/core/definitions.h"

#include "writer/core/common/clock.h"
#include "writer/core/regions.h"

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static bool is_open;
static uint32_t segment;

THREAD_LOCAL enum definitions_patience definitions_patience;
static THREAD_LOCAL volatile uint8_t own_claims; /* from before the lock is taken until after */

static THREAD_LOCAL bool has_seized;

static bool lock_unless_stuck(void)
{
    if (pthread_mutex_trylock(&lock) == 0)
        return true;
    const int64_t end = clock_ns(CLOCK_REALTIME) + (int64_t)100 * NS_PER_MS;
    const struct timespec deadline = {end / NS_PER_SECOND, end % NS_PER_SECOND};
    if (definitions_patience == PATIENCE_SHORT && pthread_mutex_timedlock(&lock, &deadline) == 0)
        return true;
    definitions_patience = PATIENCE_SPENT;
    return false;
}

bool definitions_lock(void)
{
    if (has_seized)
        return true;
    own_claims++;
    const bool is_locked = definitions_patience == PATIENCE_ENDLESS ? pthread_mutex_lock(&lock) == 0
                                                                    : lock_unless_stuck();
    if (!is_locked)
        own_claims--;
    return is_locked;
}

bool definitions_lock_is_own(void)
{
    return own_claims != 0;
}

void definitions_unlock(void)
{
    if (has_seized)
        return;
    pthread_mutex_unlock(&lock);
    own_claims--;
}

struct seizure definitions_seize(void)
{
    const struct timespec deadline = {clock_ns(CLOCK_REALTIME) / NS_PER_SECOND + 2, 0};
    has_seized = true;
    return (struct seizure){pthread_mutex_timedlock(&lock, &deadline) == 0};
}

void definitions_give_back(struct seizure seizure)
{
    has_seized = false;
    if (seizure.took_lock)
        pthread_mutex_unlock(&lock);
}

void definitions_forget_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    is_open = false;
}

void definitions_open(void)
{
    is_open = true;
    segment = 0;
}

void definitions_close(void)
{
    is_open = false;
}

bool definitions_append(const struct record *record)
{
    struct ring_front *front = the_recording()->front;
    if (!is_open || front == NULL)
        return false;
    struct ring_log_segment *log = front->header.log;
    /* Relaxed: only stored to under the lock. */
    uint64_t used = atomic_load_explicit(&log[segment].used_words, memory_order_relaxed);
    const bool fits = ring_record_words(record) <= segment_words(segment) - used;
    const struct ring_span words = {regions_segment(REGION_LOG, segment + !fits), UINT64_MAX};
    if (words.words == NULL)
        return false;
    if (!fits) {
        segment++;
        used = 0;
    }
    const uint64_t end = ring_put_record(words, used, record);
    /* Release: pairs with the acquire load in writer/drain/log.c, so that the record is whole. */
    atomic_store_explicit(&log[segment].used_words, end, memory_order_release);

    const uint64_t half = segment_words(segment) / 2;
    if (used < half && end >= half)
        regions_ask(REGION_LOG, segment + 2);
    return true;
}
