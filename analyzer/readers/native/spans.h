/* The begins and ends of a trace's thread. They go to its own track, or to the fiber that it runs
 * (spec/trace.md, "Fibers"). */
#ifndef ANALYZER_READERS_NATIVE_SPANS_H
#define ANALYZER_READERS_NATIVE_SPANS_H

#include "analyzer/sink/async/fibers.h"
#include "format/read/reader.h"

struct native_thread {
    struct sink_track *track;
    struct fiber *fiber; /* NULL: none is running */
    size_t run_depth;    /* how many of the fiber's spans are open in this run */
};

/* Handles a begin that starts a run or resumes a span, and returns true. */
bool native_switch_fiber(struct native_thread *thread, struct fibers *fibers,
                         const struct trace_event *event);

/* Any other begin. `name` is the sink's. */
void native_feed_begin(struct native_thread *thread, struct sink *sink,
                       const struct trace_event *event, uint32_t name);
void native_feed_end(struct native_thread *thread, const struct trace_event *event);

/* 0 if the record has no text. */
uint32_t native_text_as_name(struct sink *sink, const struct record *record);
struct profile_cost native_cost(const struct record *record);

#endif
