#include "writer/core/regions.h"

#include "writer/core/common/clock.h"
#include "writer/core/lane_slots.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

static _Atomic uint32_t refused_in_second[REGION_KINDS]; /* plus one */

static _Atomic bool is_host_locked;

void regions_begin(uint32_t generation)
{
    the_recording()->mapping_generation = generation;
    for (int kind = 0; kind < REGION_KINDS; kind++)
        atomic_store(&refused_in_second[kind], 0);
}

int regions_map_file(int descriptor, size_t size)
{
    struct recording *recording = the_recording();
    const size_t front_size = whole_pages(sizeof *recording->front);
    struct ring_front *front = map_shared(recording->front, front_size, descriptor, 0);
    if (front == NULL)
        return -errno;
    if (recording->front == NULL)
        recording->front = front;
    recording->unused_size = size - front_size;
    recording->unused_mapping = map_shared(NULL, recording->unused_size, descriptor, front_size);
    return recording->unused_mapping != NULL && regions_catch_up() ? 0 : -ENOMEM;
}

bool regions_adopt(struct region region, void *mapping)
{
    struct recording *recording = the_recording();
    const uint32_t number = atomic_load(&recording->region_counts[region.kind]);
    if (atomic_load(&is_host_locked))
        munlock(mapping, region_bytes(region));
    if (region.kind != REGION_LANE)
        recording->segments[region.kind][number] = mapping;
    else if (!lane_slots_add(mapping, region.words, recording->mapping_generation))
        return false;
    /* Pairs with the load in regions_segment(), which then uses the mapping. */
    atomic_store(&recording->region_counts[region.kind], number + 1);
    atomic_fetch_add(&recording->regions_known, 1);
    return true;
}

static bool map_next(struct recording *recording, struct region region)
{
    const size_t size = region_bytes(region);
    const size_t wanted = size + whole_pages(1);
    if (recording->unused_size < wanted) {
        void *grown =
            mremap(recording->unused_mapping, recording->unused_size, wanted, MREMAP_MAYMOVE);
        if (grown == MAP_FAILED)
            return false;
        recording->unused_mapping = grown;
        recording->unused_size = wanted;
    }
    if (!regions_adopt(region, recording->unused_mapping))
        return false;
    recording->unused_mapping += size;
    recording->unused_size -= size;
    return true;
}

/* With signals held back, since a handler may need a lane too. */
static void lock_mappings(sigset_t *before)
{
    block_outside_signals(before);
    while (atomic_exchange(&the_recording()->is_mapping, true))
        sched_yield();
}

static void unlock_mappings(const sigset_t *before)
{
    atomic_store(&the_recording()->is_mapping, false);
    restore_signals(before);
}

static bool is_behind(struct recording *recording)
{
    return atomic_load(&recording->regions_known) < atomic_load(&the_control()->region_count);
}

bool regions_catch_up(void)
{
    struct recording *recording = the_recording();
    if (!atomic_load(&recording->is_collected) || !is_behind(recording))
        return true;
    sigset_t before;
    lock_mappings(&before);
    bool is_mapped = true;
    while (is_mapped && recording->unused_mapping != NULL && is_behind(recording)) {
        const uint8_t next = the_control()->regions[atomic_load(&recording->regions_known)];
        is_mapped = map_next(recording, region_unpack(next));
    }
    unlock_mappings(&before);
    return is_mapped;
}

uint64_t regions_affordable_words(void)
{
    enum {
        SHARE = 256
    };
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY
               ? 0
               : limit.rlim_cur / SHARE / 8;
}

void regions_unlock(void)
{
    struct recording *recording = the_recording();
    sigset_t before;
    lock_mappings(&before);
    atomic_store(&is_host_locked, true);
    for (uint32_t i = 0; i < atomic_load(&recording->lane_count); i++) {
        const struct lane *lane = &recording->lanes[i];
        if (atomic_load(&lane->generation) != 0)
            munlock(lane->ring, ring_lane_bytes(lane->capacity));
    }
    if (recording->unused_mapping != NULL)
        munlock(recording->unused_mapping, recording->unused_size);
    unlock_mappings(&before);
}

void regions_ask(enum region_kind kind, uint32_t count)
{
    if (kind == REGION_LANE)
        atomic_store(&the_control()->most_lane_words, regions_affordable_words());
    _Atomic uint32_t *asked = &the_control()->regions_asked[kind];
    uint32_t before = atomic_load(asked);
    while (before < count && !atomic_compare_exchange_weak(asked, &before, count))
        continue;
    bell_ring(&the_control()->work);
}

void *regions_segment(enum region_kind kind, uint32_t number)
{
    struct recording *recording = the_recording();
    if (atomic_load(&recording->region_counts[kind]) > number)
        return recording->segments[kind][number];
    struct ring_control *control = the_control();
    const uint32_t refusals = atomic_load(&control->refusals[kind]);
    const uint32_t second = atomic_load(&control->seconds) + 1;
    const int64_t deadline = atomic_load(&recording->blocks_when_full)
                                 ? INT64_MAX
                                 : clock_ns(CLOCK_MONOTONIC) + NS_PER_SECOND;
    for (int64_t waited = 0;;) {
        const uint32_t count = bell_count(&control->progress);
        const bool has_room = regions_catch_up();
        if (atomic_load(&recording->region_counts[kind]) > number)
            return recording->segments[kind][number];
        if (!has_room || atomic_load(&refused_in_second[kind]) == second ||
            atomic_load(&control->refusals[kind]) != refusals ||
            clock_ns(CLOCK_MONOTONIC) > deadline)
            break;
        regions_ask(kind, number + 1);
        if (!await_drain(count, &waited))
            break;
    }
    atomic_store(&refused_in_second[kind], second);
    return NULL;
}

void regions_end(void)
{
    struct recording *recording = the_recording();
    sigset_t before;
    lock_mappings(&before);
    lane_slots_retire();
    for (int kind = 0; kind < REGION_KINDS; kind++) {
        const uint32_t count = atomic_exchange(&recording->region_counts[kind], 0);
        for (uint32_t i = 0; kind != REGION_LANE && i < count; i++)
            munmap(recording->segments[kind][i], segment_words(i) * 8);
    }
    if (recording->unused_mapping != NULL)
        munmap(recording->unused_mapping, recording->unused_size);
    recording->unused_mapping = NULL;
    atomic_store(&recording->regions_known, 0);
    if (recording->front != NULL)
        detach_from_file(recording->front, sizeof *recording->front);
    unlock_mappings(&before);
}
