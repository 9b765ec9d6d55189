#include "writer/core/definitions.h"

#include "writer/core/clock.h"
#include "writer/drain/ring_file.h"

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static bool is_open;
static uint32_t segment;
static uint32_t refused_in_second; /* plus one */

bool definitions_lock(void)
{
    return pthread_mutex_lock(&lock) == 0;
}

void definitions_unlock(void)
{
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
    refused_in_second = 0;
}

void definitions_close(void)
{
    is_open = false;
}

static void ask_for_segment(struct recording *recording, uint32_t wanted)
{
    atomic_store(&recording->log_segments_asked, wanted + 1);
    bell_ring(&recording->work);
}

static bool await_segment(struct recording *recording, uint32_t wanted)
{
    const uint32_t refusals = atomic_load(&recording->log_refusals);
    const uint32_t second = atomic_load(&recording->seconds) + 1;
    const int64_t deadline = clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;
    for (;;) {
        const uint32_t count = bell_count(&recording->progress);
        if (atomic_load(&recording->log_segments_mapped) > wanted)
            return true;
        if (refused_in_second == second || atomic_load(&recording->log_refusals) != refusals ||
            clock_ns(CLOCK_MONOTONIC) > deadline) {
            refused_in_second = second;
            return false;
        }
        ask_for_segment(recording, wanted);
        bell_wait(&recording->progress, count, (int64_t)100 * NS_PER_MS);
    }
}

bool definitions_append(const struct record *record)
{
    struct recording *recording = the_recording();
    if (!is_open || recording->header == NULL)
        return false;
    /* Relaxed: only stored to under the lock. */
    uint64_t used =
        atomic_load_explicit(&recording->header->log[segment].used_words, memory_order_relaxed);
    if (ring_record_words(record) > log_segment_words(segment) - used) {
        if (!await_segment(recording, segment + 1))
            return false;
        segment++;
        used = 0;
    }
    const struct ring_span words = {recording->log_segments[segment], UINT64_MAX};
    const uint64_t end = ring_put_record(words, used, record);
    /* Release: pairs with the acquire loads in definitions_next(), so that the record is whole. */
    atomic_store_explicit(&recording->header->log[segment].used_words, end, memory_order_release);

    const uint64_t half = log_segment_words(segment) / 2;
    if (used < half && end >= half)
        ask_for_segment(recording, segment + 1);
    return true;
}

static uint64_t used_words(uint32_t index)
{
    /* Acquire: pairs with the release store in definitions_append(). */
    return index < RING_LOG_SEGMENTS
               ? atomic_load_explicit(&the_recording()->header->log[index].used_words,
                                      memory_order_acquire)
               : 0;
}

bool definitions_next(struct definitions_cursor *cursor, struct record *record,
                      struct record_storage *storage)
{
    /* The next segment first: once it is in use, this one's length is final. */
    const bool is_full = used_words(cursor->segment + 1) > 0;
    if (is_full && cursor->position == used_words(cursor->segment))
        *cursor = (struct definitions_cursor){cursor->segment + 1, 0};
    const struct ring_span words = {the_recording()->log_segments[cursor->segment], UINT64_MAX};
    return ring_get_record(words, &cursor->position, used_words(cursor->segment), record, storage);
}
