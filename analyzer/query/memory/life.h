/* What the heartbeats tell of a process's whole life, which may be far longer than its events. */
#ifndef ANALYZER_QUERY_MEMORY_LIFE_H
#define ANALYZER_QUERY_MEMORY_LIFE_H

#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

enum {
    LIFE_STEPS = 8
};

/* Figures are QUERY_UNKNOWN where no heartbeat has them. */
struct life {
    int64_t dur;
    int64_t resident[LIFE_STEPS]; /* the highest in each equal part of it */
    int64_t highest_resident, highest_wall_time, last_resident;
    int64_t cpu_dur, major_faults;
    int64_t threads, most_threads;
    int64_t descriptors, most_descriptors;
};

bool life_load(sqlite3 *db, int64_t upid, struct life *life, struct error *error);

/* Of the process whose cgroup was held back longest, between its first and last heartbeats. */
struct throttled {
    int64_t dur; /* 0 if none was */
    int64_t periods;
    int64_t window_dur; /* the part since its window began; QUERY_UNKNOWN without one */
    int64_t last_wall_time;
};

bool throttled_load(sqlite3 *db, struct throttled *throttled, struct error *error);

#endif
