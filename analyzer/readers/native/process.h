/* The facts about a native trace's process. */
#ifndef ANALYZER_READERS_NATIVE_PROCESS_H
#define ANALYZER_READERS_NATIVE_PROCESS_H

#include "analyzer/readers/format.h"
#include "format/read/reader.h"

/* With its labels and heartbeats. Returns the upid. */
void native_feed_process(struct sink *sink, uint32_t upid, const struct trace_process *process);

/* Before any event: the stretches outside its windows. */
void native_feed_unknown(struct sink *sink, const struct trace_process *process);

/* Has the peak resident size explained, if a heartbeat tells how much of it was files. */
void native_feed_resident(struct sink *sink, const struct trace_process *process, uint32_t upid,
                          uint32_t malloc_heap);

struct recorded_process native_recorded(const struct trace_process *process);

/* The warning that events were rotated away, with the bounds of those that were not. To be freed.
 */
char *native_describe_windows(const struct trace_process *process, const char *warning);

#endif
