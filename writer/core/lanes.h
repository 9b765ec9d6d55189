/* The pool of rings. A lane passes to a new thread once its owner is gone for good, not when the
 * owner's destructors run: later destructors, and the C library itself, still record events. */
#ifndef WRITER_LANES_H
#define WRITER_LANES_H

#include "writer/drain/ring_file.h"

/* For the host's threads. */

/* A lane with room, waiting for the drain to add one if need be; NULL if it cannot. */
struct lane *lanes_claim(uint32_t generation);

/* Hands back a lane of a recording that has ended. */
void lanes_give_up(struct lane *lane);

/* For the drain thread. */

/* Adds a ring to the file and to the pool. NULL, with errno, if there is no room for one. */
struct lane *lanes_add(struct ring_file *file, uint32_t generation, uint64_t ring_words);
uint32_t lanes_count_free(uint32_t generation);

/* Takes the first lap's page faults off the lane's thread, once. */
void lane_prefault(struct lane *lane);

/* True if the lane has no owner, perhaps because this call found the owner gone. */
bool lane_reap(struct lane *lane);

/* Takes every lane out of service, and unmaps those that no thread can be writing to. */
void lanes_retire(void);

#endif
