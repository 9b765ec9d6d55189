/* Turns raw clock stamps into ticks of CLOCK_MONOTONIC, along straight lines between anchors.
 * All lanes use one map, so that stamps keep their order across threads. */
#ifndef FORMAT_CLOCK_MAP_H
#define FORMAT_CLOCK_MAP_H

#include <stdatomic.h>
#include <stdint.h>

enum {
    CLOCK_ANCHORS = 1024,
    CLOCK_RATE_BITS = 40,
};

#define CLOCK_FRACTION_MASK ((UINT64_C(1) << CLOCK_RATE_BITS) - 1)

/* Both clocks, read at one moment. */
struct clock_anchor {
    uint64_t stamp;
    uint64_t tick;
};

/* Anchor number n is at n % CLOCK_ANCHORS. */
struct clock_map {
    _Atomic uint64_t count;
    struct clock_anchor anchors[CLOCK_ANCHORS];
};

/* Serves the stamps from `stamp` up to `stamp + length`. */
struct clock_line {
    uint64_t stamp;
    uint64_t length;
    uint64_t tick;
    uint64_t rate;
};

void clock_map_add(struct clock_map *map, struct clock_anchor anchor);

/* The line that serves `stamp`. The map must have an anchor. */
struct clock_line clock_map_line(const struct clock_map *map, uint64_t stamp);

static inline uint64_t clock_line_tick(const struct clock_line *line, uint64_t stamp)
{
    const unsigned __int128 scaled = (unsigned __int128)(stamp - line->stamp) * line->rate;
    return line->tick + (uint64_t)(scaled >> CLOCK_RATE_BITS);
}

#endif
