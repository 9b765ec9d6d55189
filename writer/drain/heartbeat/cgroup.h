/* The memory and the throttling of the cgroups that limit a process, in version 1 or 2. */
#ifndef WRITER_DRAIN_HEARTBEAT_CGROUP_H
#define WRITER_DRAIN_HEARTBEAT_CGROUP_H

#include <stdbool.h>
#include <stdint.h>

/* Descriptors; -1 where there is none. */
struct cgroup_files {
    int usage;
    int limit;
};

struct cgroup {
    struct cgroup_files files;
    int throttling; /* cpu.stat, of the one with the lowest quota */
    bool has_quota;
    int64_t found_at;
    char membership[4096]; /* the text of /proc/PID/cgroup that they were found by */
};

void cgroup_init(struct cgroup *cgroup);
void cgroup_close(struct cgroup *cgroup);

/* Of the process's cgroup and those above it, opens the one with the lowest limit; else its own.
 * `process` is its directory in /proc. Processes that come in a crowd share one search. */
void cgroup_follow(struct cgroup *cgroup, int process);

/* Bytes, or -1 for no limit and for no descriptor. */
int64_t cgroup_read(int descriptor);

/* Running totals; -1 if unknown. */
struct throttling {
    int64_t dur;
    int64_t periods;
};

/* From the text of cpu.stat. */
struct throttling cgroup_parse_throttling(const char *text);

#endif
