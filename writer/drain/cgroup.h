/* The memory figures of the cgroup that limits a process, in version 1 or 2. */
#ifndef WRITER_CGROUP_H
#define WRITER_CGROUP_H

#include <stdint.h>

/* Descriptors; -1 where there is none. */
struct cgroup {
    int usage;
    int limit;
};

/* Of the process's cgroup and those above it, the one with the lowest limit; else its own.
 * `process` is its directory in /proc. */
struct cgroup cgroup_open(int process);

/* Bytes, or -1 for no limit and for no descriptor. */
int64_t cgroup_read(int descriptor);

#endif
