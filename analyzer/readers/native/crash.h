/* Gives the sink a process's crash, and the last stack that each other thread had recorded. */
#ifndef ANALYZER_READERS_NATIVE_CRASH_H
#define ANALYZER_READERS_NATIVE_CRASH_H

#include "analyzer/base/array.h"
#include "analyzer/readers/native/code.h"

struct thread_before_crash {
    int64_t tid;
    int64_t ts;
    uint32_t stack; /* the last, or 0 */
};

/* Starts zeroed. */
struct native_crash {
    ARRAY(struct thread_before_crash) threads; /* by the reader's thread */
    uint32_t crashed_utid;                     /* of the last one with its tid, or 0 */
};

/* For each event of a process that crashed, once its thread has a track and until that ends. */
void native_crash_watch(struct native_crash *crash, const struct native_code *code,
                        struct sink_track *track, const struct trace_event *event);

/* After the last event. It frees the rest. */
void native_crash_end(struct native_crash *crash, const struct native_code *code, uint32_t upid);

#endif
