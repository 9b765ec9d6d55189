/* The rows of a crash. They are written whatever else a command needs. */
#ifndef ANALYZER_SINK_STACKS_CRASHES_H
#define ANALYZER_SINK_STACKS_CRASHES_H

#include "analyzer/sink/sink.h"

struct sink_crash {
    uint32_t upid;
    uint32_t utid;
    int signal;
    int code;
    bool has_address;
    uint64_t address;
    int64_t sender_pid; /* 0: none */
    uint32_t stack;
};

/* At most once for a process. */
void sink_crash(struct sink *sink, const struct sink_crash *crash);

/* For another thread of that process. `stack` may be 0. */
void sink_last_stack(struct sink_track *track, int64_t ts, uint32_t stack);

uint32_t sink_track_utid(const struct sink_track *track);

#endif
