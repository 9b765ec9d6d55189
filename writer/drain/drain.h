/* The drain thread. It owns every descriptor, adds rings on request, and moves events from the
 * rings to the trace. Starting, stopping and snapshots are for one thread at a time. */
#ifndef WRITER_DRAIN_H
#define WRITER_DRAIN_H

#include "writer/core/settings.h"

/* Returns once the files exist and one ring is free. 0 or -errno. */
int drain_start(const struct settings *settings, uint32_t generation);

/* 0, or the -errno of the first write that failed. */
int drain_flush(void);
int drain_stop(enum ending ending, int code);

/* After a stop: lets go of the thread. Unlike the stop, this is not safe in a signal handler. */
void drain_join(void);

/* Returns once the snapshot is whole. 0 or -errno. */
int drain_snapshot(const char *pattern);

#endif
