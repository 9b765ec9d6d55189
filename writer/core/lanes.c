/* Accesses here are sequentially consistent: try_claim() sets the owner and then reads the
 * generation, lanes_retire() does the reverse, so a ring is never unmapped under a claimant. */
#include "writer/core/lanes.h"

#include "writer/core/clock.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* The first threads are usually the busy ones; a crowd of threads gets small rings. */
static uint64_t default_ring_words(uint32_t number)
{
    if (number < 8)
        return (4 << 20) / 8;
    return number < 64 ? (1 << 20) / 8 : (128 << 10) / 8;
}

bool lane_reap(struct lane *lane)
{
    pid_t owner = atomic_load(&lane->owner);
    return owner == 0 ||
           (thread_is_gone(owner) && atomic_compare_exchange_strong(&lane->owner, &owner, 0));
}

static bool is_half_empty(const struct lane *lane)
{
    return atomic_load(&lane->ring->head) - atomic_load(&lane->ring->tail) <= lane->capacity / 2;
}

static bool try_claim(struct lane *lane, uint32_t generation, pid_t tid)
{
    if (atomic_load(&lane->generation) != generation)
        return false;
    if (atomic_load(&lane->exiting))
        lane_reap(lane);
    pid_t nobody = 0;
    if (atomic_load(&lane->owner) != 0 ||
        !atomic_compare_exchange_strong(&lane->owner, &nobody, tid))
        return false;
    if (atomic_load(&lane->generation) == generation && is_half_empty(lane)) {
        atomic_store(&lane->exiting, false);
        return true;
    }
    atomic_store(&lane->owner, 0);
    return false;
}

static struct lane *find_free(struct recording *recording, uint32_t generation, pid_t tid)
{
    const uint32_t count = atomic_load(&recording->lane_count);
    for (uint32_t i = 0; i < count; i++) {
        if (try_claim(&recording->lanes[i], generation, tid))
            return &recording->lanes[i];
    }
    return NULL;
}

struct lane *lanes_claim(uint32_t generation)
{
    struct recording *recording = the_recording();
    const pid_t tid = gettid();
    struct lane *lane = find_free(recording, generation, tid);
    if (lane != NULL)
        return lane;

    const uint32_t refusals = atomic_load(&recording->lane_refusals);
    const int64_t deadline = atomic_load(&recording->blocks_when_full)
                                 ? INT64_MAX
                                 : clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;
    atomic_fetch_add(&recording->lane_waiters, 1);
    for (;;) {
        const uint32_t count = bell_count(&recording->progress);
        const bool refused = atomic_load(&recording->lane_refusals) != refusals;
        lane = find_free(recording, generation, tid);
        if (lane != NULL || refused || current_generation() != generation ||
            clock_ns(CLOCK_MONOTONIC) > deadline)
            break;
        bell_ring(&recording->work);
        bell_wait(&recording->progress, count, (int64_t)100 * NS_PER_MS);
    }
    atomic_fetch_sub(&recording->lane_waiters, 1);
    return lane;
}

void lanes_give_up(struct lane *lane)
{
    /* In a child made without the fork handlers, the slot may be another thread's by now. */
    pid_t self = gettid();
    atomic_compare_exchange_strong(&lane->owner, &self, 0);
}

/* True if the slot is now empty. */
static bool clear_if_unused(struct lane *lane)
{
    if (lane->ring != NULL && atomic_load(&lane->generation) == 0 && lane_reap(lane)) {
        munmap(lane->ring, ring_lane_bytes(lane->capacity));
        lane->ring = NULL;
    }
    return lane->ring == NULL;
}

struct lane *lanes_add(struct ring_file *file, uint32_t generation, uint64_t ring_words)
{
    struct recording *recording = the_recording();
    uint32_t number = 0;
    uint32_t in_service = 0;
    for (; number < MAX_LANES && !clear_if_unused(&recording->lanes[number]); number++)
        in_service += atomic_load(&recording->lanes[number].generation) == generation;
    if (number == MAX_LANES) {
        errno = EMFILE;
        return NULL;
    }

    struct lane *lane = &recording->lanes[number];
    uint64_t offset = 0;
    lane->capacity = ring_words != 0 ? ring_words : default_ring_words(in_service);
    lane->ring = ring_file_extend(file, ring_lane_bytes(lane->capacity), &offset);
    if (lane->ring == NULL)
        return NULL;
    lane->ring->capacity = lane->capacity;
    lane->is_prefaulted = false;
    atomic_store(&recording->header->lane_offsets[number], offset);
    atomic_store(&lane->exiting, false);
    atomic_store(&lane->generation, generation);
    if (number >= atomic_load(&recording->lane_count))
        atomic_store(&recording->lane_count, number + 1);
    return lane;
}

void lane_prefault(struct lane *lane)
{
    if (lane->is_prefaulted)
        return;
    /* Reading ahead gives larger pages. Before Linux 5.14 the thread takes the faults itself. */
    madvise(lane->ring, ring_lane_bytes(lane->capacity), MADV_NORMAL);
    madvise(lane->ring, ring_lane_bytes(lane->capacity), MADV_POPULATE_WRITE);
    lane->is_prefaulted = true;
}

uint32_t lanes_count_free(uint32_t generation)
{
    struct recording *recording = the_recording();
    uint32_t free_lanes = 0;
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++) {
        const struct lane *lane = &recording->lanes[i];
        free_lanes += atomic_load(&lane->generation) == generation &&
                      atomic_load(&lane->owner) == 0 && is_half_empty(lane);
    }
    return free_lanes;
}

void lanes_retire(void)
{
    struct recording *recording = the_recording();
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++) {
        struct lane *lane = &recording->lanes[i];
        const bool was_in_service = atomic_exchange(&lane->generation, 0) != 0;
        if (!clear_if_unused(lane) && was_in_service)
            detach_from_file(lane->ring, ring_lane_bytes(lane->capacity));
    }
}
