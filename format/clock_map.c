#include "format/clock_map.h"

#include <stdbool.h>

static const struct clock_anchor *anchor_at(const struct clock_map *map, uint64_t number)
{
    return &map->anchors[number % CLOCK_ANCHORS];
}

static bool rises(const struct clock_anchor *from, const struct clock_anchor *to)
{
    return from->stamp < to->stamp && from->tick <= to->tick;
}

static struct clock_line line_between(const struct clock_anchor *from,
                                      const struct clock_anchor *to)
{
    const uint64_t length = to->stamp - from->stamp;
    const unsigned __int128 ticks = (unsigned __int128)(to->tick - from->tick) << CLOCK_RATE_BITS;
    return (struct clock_line){from->stamp, length, from->tick,
                               length == 0 ? 0 : (uint64_t)(ticks / length)};
}

/* The slot after the newest anchor may be half written, so it never counts. */
static uint64_t oldest_number(uint64_t count)
{
    return count < CLOCK_ANCHORS ? 0 : count - CLOCK_ANCHORS + 1;
}

/* A counter that steps back, as after a suspend, makes the older anchors useless. Their rate
 * still holds, and is kept by an anchor made up before the new one. */
static uint64_t restart(struct clock_map *map, uint64_t count, struct clock_anchor anchor)
{
    const struct clock_line old =
        line_between(anchor_at(map, oldest_number(count)), anchor_at(map, count - 1));
    const uint64_t stamps = old.length < anchor.stamp ? old.length : anchor.stamp;
    const uint64_t ticks = clock_line_tick(&old, old.stamp + stamps) - old.tick;
    map->anchors[0] =
        (struct clock_anchor){anchor.stamp - stamps, ticks < anchor.tick ? anchor.tick - ticks : 0};
    return 1;
}

void clock_map_add(struct clock_map *map, struct clock_anchor anchor)
{
    uint64_t count = atomic_load_explicit(&map->count, memory_order_relaxed); /* our own store */
    if (count > 0 && anchor.stamp < anchor_at(map, count - 1)->stamp)
        count = restart(map, count, anchor);
    map->anchors[count % CLOCK_ANCHORS] = anchor;
    /* Release: pairs with whoever reads the ring file, so a counted anchor is whole. */
    atomic_store_explicit(&map->count, count + 1, memory_order_release);
}

struct clock_line clock_map_line(const struct clock_map *map, uint64_t stamp)
{
    /* Relaxed: the map is the caller's own, or its private copy. */
    const uint64_t count = atomic_load_explicit(&map->count, memory_order_relaxed);
    uint64_t low = oldest_number(count);
    uint64_t high = count - 1;
    const struct clock_anchor *oldest = anchor_at(map, low);
    const struct clock_anchor *newest = anchor_at(map, high);

    if (stamp < oldest->stamp || stamp >= newest->stamp) {
        /* Outside the anchors, the longest baseline gives the best rate. */
        const uint64_t rate = rises(oldest, newest) ? line_between(oldest, newest).rate : 0;
        if (stamp >= newest->stamp)
            return (struct clock_line){newest->stamp, UINT64_MAX - newest->stamp, newest->tick,
                                       rate};
        struct clock_line line = {stamp, oldest->stamp - stamp, 0, rate};
        const uint64_t before = clock_line_tick(&line, oldest->stamp);
        line.tick = before < oldest->tick ? oldest->tick - before : 0;
        return line;
    }
    while (high - low > 1) {
        const uint64_t middle = low + (high - low) / 2;
        if (anchor_at(map, middle)->stamp <= stamp)
            low = middle;
        else
            high = middle;
    }
    return line_between(anchor_at(map, low), anchor_at(map, high));
}
