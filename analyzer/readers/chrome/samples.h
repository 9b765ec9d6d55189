/* Turns a trace's samples into events, so that they are sorted into its spans. They are in
 * `samples`, in events with `sf`, or in V8's `Profile` and `ProfileChunk` events. */
#ifndef ANALYZER_READERS_CHROME_SAMPLES_H
#define ANALYZER_READERS_CHROME_SAMPLES_H

#include "analyzer/readers/chrome/trace.h"

/* The TEXT_ID of an EVENT_SAMPLE. */
struct event_sample {
    int64_t dur; /* or SINK_UNKNOWN */
    int64_t count;
    uint32_t node_id;
    uint32_t profile; /* which of V8's, from 1; else 0 */
};

/* Adds those of `sampled` and of `profile` to `whole`. `progress` is only asked whether to go on.
 */
void trace_sort_samples(struct trace *trace, const struct read_progress *progress);

#endif
