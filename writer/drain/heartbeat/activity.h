/* What a heartbeat says beside memory: CPU time, faults, context switches, threads, descriptors. */
#ifndef WRITER_DRAIN_HEARTBEAT_ACTIVITY_H
#define WRITER_DRAIN_HEARTBEAT_ACTIVITY_H

#include "format/chunk.h"
#include "format/record.h"

enum {
    DESCRIPTORS_LISTED_AT_ONCE = 1024
};

/* A count that takes several looks, where the kernel does not give it. Starts zeroed. */
struct descriptor_tally {
    int64_t position; /* in the directory */
    int64_t so_far;
    int64_t last; /* of the latest whole round; 0 before it */
};

/* Goes on through the directory `fd` of a process in /proc. The latest count, or -1. */
int64_t descriptors_list_some(struct descriptor_tally *tally, int process);

struct switches {
    int64_t voluntary;
    int64_t involuntary;
};

struct activity {
    int64_t next_listing;
    struct descriptor_tally descriptors;
    /* Only a process itself can ask for its total, so from outside it is summed over its lanes. */
    bool is_in_host;
    struct switches total;
    uint32_t lanes_seen;
    struct lane_switches {
        uint32_t serial;
        struct switches seen;
    } lanes[MAX_LANES];
};

void activity_begin(struct activity *activity, bool is_in_host);

/* From the text of /proc/PID/task/TID/status, of a lane's thread. */
void activity_see_thread(struct activity *activity, uint32_t lane, uint32_t serial,
                         const char *status);

/* Sets those values, whose time is set. `process` is its directory in /proc. */
void activity_read(struct activity *activity, int process, int64_t values[STATUS_VALUE_COUNT]);

#endif
