/* The time of threads and processes on a core, and waiting for one. */
#ifndef ANALYZER_SINK_CORE_TIMES_H
#define ANALYZER_SINK_CORE_TIMES_H

#include "analyzer/sink/sink.h"

/* Zeroed, it is not known. */
struct core_time {
    bool is_stated;
    bool has_parts;
    int64_t stated;
    int64_t parts; /* the sum over a thread's samples, or over a process's threads */
};

struct core_times {
    struct core_time cpu;
    struct core_time runnable;
};

/* Does nothing if `dur` is negative. */
void core_time_add(struct core_time *time, int64_t dur);

/* Of one of the current input's processes; valid until the next call. */
struct core_times *core_times_of_process(struct sink *sink, uint32_t upid);

/* These write the rows of a thread that ends, and of an input's processes. */
void core_times_end_thread(const struct sink_track *track);
void core_times_finish(struct sink *sink);

#endif
