/* Accesses here are sequentially consistent: lane_try_claim() sets the owner and then reads the
 * generation, lane_slots_retire() does the reverse, so a ring is never unmapped under a claimant.
 */
#include "writer/core/lane_slots.h"

#include <sys/mman.h>

/* A fork keeps these. After one without the handlers, the thread that forked still looks at its old
 * slot's deadline, which must stay 0: so if another thread starts the child's recording, its slots
 * begin after all of its parent's. */
static uint32_t first_slot;
static uint32_t slots_used;

void lane_slots_forget_after_fork(void)
{
    slots_used = 0;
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

bool lane_try_claim(struct lane *lane, uint32_t generation, pid_t tid)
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

/* True if the slot is now empty. */
static bool clear_if_unused(struct lane *lane)
{
    if (lane->ring != NULL && atomic_load(&lane->generation) == 0 && lane_reap(lane)) {
        munmap(lane->ring, ring_lane_bytes(lane->capacity));
        lane->ring = NULL;
    }
    return lane->ring == NULL;
}

bool lane_slots_add(struct ring_lane *ring, uint64_t capacity, uint32_t generation)
{
    struct recording *recording = the_recording();
    if (atomic_load(&recording->lane_count) == 0)
        first_slot = slots_used;
    uint32_t slot = first_slot;
    while (slot < MAX_LANES && !clear_if_unused(&recording->lanes[slot]))
        slot++;
    if (slot == MAX_LANES)
        return false;
    struct lane *lane = &recording->lanes[slot];
    lane->capacity = (uint32_t)capacity;
    lane->ring = ring;
    atomic_store(&lane->exiting, false);
    atomic_store(&lane->generation, generation);
    if (slot >= atomic_load(&recording->lane_count)) {
        slots_used = slot + 1;
        atomic_store(&recording->lane_count, slots_used);
    }
    return true;
}

void lane_slots_end_deadlines(void)
{
    struct recording *recording = the_recording();
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++)
        atomic_store(&recording->lanes[i].deadline, 0);
}

void lane_slots_retire(void)
{
    struct recording *recording = the_recording();
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++) {
        struct lane *lane = &recording->lanes[i];
        const bool was_in_service = atomic_exchange(&lane->generation, 0) != 0;
        if (!clear_if_unused(lane) && was_in_service)
            detach_from_file(lane->ring, ring_lane_bytes(lane->capacity));
    }
}
