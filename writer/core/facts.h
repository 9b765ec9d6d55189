/* What a trace says of its process: who it is, and once a second how much memory it has. */
#ifndef WRITER_FACTS_H
#define WRITER_FACTS_H

#include "writer/core/settings.h"
#include "writer/drain/cgroup.h"

#include <sys/types.h>

/* Descriptors of the drain thread, opened early in case the host changes its root. -1: none. */
struct probes {
    int process; /* the directory /proc/self */
    int stat;
    int status;
    struct cgroup cgroup;
};

/* For the drain thread, before facts_define(). */
void probes_open(struct probes *probes);
void probes_read_status(const struct probes *probes, int64_t values[STATUS_VALUE_COUNT]);

/* Appends the process's identity to the definitions, whose lock must be held. */
void facts_define(const struct settings *settings, pid_t parent, int64_t start_time);

#endif
