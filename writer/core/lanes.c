#include "writer/core/lanes.h"

#include "writer/core/common/clock.h"
#include "writer/core/lane_slots.h"
#include "writer/core/regions.h"

#include <unistd.h>

enum {
    OWNERS_CHECKED = 8
};

static struct lane *find_free(struct recording *recording, uint32_t generation, pid_t tid)
{
    const uint32_t count = atomic_load(&recording->lane_count);
    for (uint32_t i = 0; i < count; i++) {
        if (lane_try_claim(&recording->lanes[i], generation, tid))
            return &recording->lanes[i];
    }
    return NULL;
}

/* A thread may end without running its destructors. */
static void reap_a_few(struct recording *recording)
{
    const uint32_t count = atomic_load(&recording->lane_count);
    for (uint32_t i = 0; i < OWNERS_CHECKED && i < count; i++)
        lane_reap(&recording->lanes[atomic_fetch_add(&recording->next_lane_to_check, 1) % count]);
}

struct lane *lanes_claim(uint32_t generation)
{
    struct recording *recording = the_recording();
    const pid_t tid = gettid();
    struct lane *lane = find_free(recording, generation, tid);
    if (lane != NULL)
        return lane;

    struct ring_control *control = the_control();
    const uint32_t refusals = atomic_load(&control->refusals[REGION_LANE]);
    const int64_t deadline = atomic_load(&recording->blocks_when_full)
                                 ? INT64_MAX
                                 : clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;
    reap_a_few(recording);
    atomic_fetch_add(&recording->lane_waiters, 1);
    for (int64_t waited = 0;;) {
        const uint32_t count = bell_count(&control->progress);
        const bool refused =
            atomic_load(&control->refusals[REGION_LANE]) != refusals || !regions_catch_up();
        const uint32_t known = atomic_load(&recording->region_counts[REGION_LANE]);
        lane = find_free(recording, generation, tid);
        if (lane != NULL || refused || current_generation() != generation ||
            clock_ns(CLOCK_MONOTONIC) > deadline)
            break;
        /* One more than is needed: a thread seldom comes alone. */
        regions_ask(REGION_LANE, known + atomic_load(&recording->lane_waiters) + 1);
        if (!await_drain(count, &waited))
            break;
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
