/* The fibers that have spans open and are not running. No call takes a lock. The program orders
 * the calls for one fiber, as it must to move the fiber's stack between threads. */
#ifndef WRITER_REQUESTS_PARKED_H
#define WRITER_REQUESTS_PARKED_H

#include <stdbool.h>
#include <stdint.h>

struct parked_fiber {
    uint32_t generation; /* the recording that has the begins of `depth` spans */
    uint32_t depth;
    uint32_t inherited;
    bool was_lost; /* its last run is not known as one in the trace */
    struct shelved_frames *frames;
};

/* `id` is not 0. False if there is no room. */
bool parked_put(uint64_t id, const struct parked_fiber *fiber);

/* All zeros if it is not there. */
struct parked_fiber parked_take(uint64_t id);

#endif
