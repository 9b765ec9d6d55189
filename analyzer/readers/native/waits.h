/* Gives the sink a trace's waits, and its threads' times on and off a core. */
#ifndef ANALYZER_READERS_NATIVE_WAITS_H
#define ANALYZER_READERS_NATIVE_WAITS_H

#include "analyzer/readers/native/code.h"

void native_feed_wait(const struct native_code *code, struct sink_track *track,
                      const struct trace_event *event);

/* At the thread's end. */
void native_feed_core_times(const struct trace_process *process, struct sink_track *track,
                            const struct trace_event *end);

#endif
