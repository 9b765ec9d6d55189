/* A process that has a ring file, from its first call to the end of its trace. */
#ifndef ANALYZER_COLLECTOR_HOST_H
#define ANALYZER_COLLECTOR_HOST_H

#include "analyzer/collector/roster.h"

/* Creates its files and lists it. Gives the descriptor for the process to map `*size` bytes of.
 * NULL, with `*error` an -errno, if it cannot. */
struct host *host_open(const struct collector_setup *setup, const struct settings *settings,
                       struct path_owner owner, int *ring, uint64_t *size, int *error);

/* Does what is due, and sets when it is due again unless its bell rings first. False once its trace
 * is complete, and the host freed. */
bool host_take_turn(struct host *host);

#endif
