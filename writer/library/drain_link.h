/* The host's calls to its drain, be that record's collector or a thread of its own. For one thread
 * at a time, but for the flush. */
#ifndef WRITER_LIBRARY_DRAIN_LINK_H
#define WRITER_LIBRARY_DRAIN_LINK_H

#include "writer/core/common/settings.h"

/* Returns once the ring file is mapped. 0 or -errno. `*is_told` is set if the failure is the
 * collector's own, of which it tells the user, or is only that there is none. */
int drain_link_open(const struct settings *settings, uint32_t generation, bool may_start_thread,
                    bool *is_told);

/* Now, on the drain's CLOCK_MONOTONIC. */
int64_t drain_link_time(void);

/* 0, or the -errno of the first write that failed. If the `process_ends`, a collector is left to
 * finish by itself. */
int drain_link_flush(void);
int drain_link_close(bool process_ends);

/* Before an exec: lets the drain know what /proc says now. A close does that too. */
void drain_link_last_look(void);

/* Returns once the snapshot is whole. 0 or -errno. */
int drain_link_snapshot(const char *pattern);

/* For the drain to find at its next sweep. Safe in a signal handler. */
void drain_link_trigger(uint32_t reason);

#endif
