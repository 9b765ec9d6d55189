/* The drain's side of `passtrace ctl`: it takes requests from the box, and decides the tuning. */
#ifndef WRITER_DRAIN_REMOTE_H
#define WRITER_DRAIN_REMOTE_H

#include "writer/drain/triggers/triggers.h"

/* Once the host has started: takes over the tuning that it posted, and opens the box. */
void remote_open(struct output *output);

bool remote_is_asked(struct output *output);

/* Answers the request that waits. A new tuning is in the trace before the host can act on it. */
void remote_serve(struct output *output, struct triggers *triggers);

#endif
