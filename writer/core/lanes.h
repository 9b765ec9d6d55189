/* How a thread gets a lane. */
#ifndef WRITER_CORE_LANES_H
#define WRITER_CORE_LANES_H

#include "writer/core/recording.h"

/* A lane with room, waiting for the drain to add one if need be; NULL if it cannot. */
struct lane *lanes_claim(uint32_t generation);

/* Hands back a lane of a recording that has ended. */
void lanes_give_up(struct lane *lane);

#endif
