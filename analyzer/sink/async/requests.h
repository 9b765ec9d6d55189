/* The requests of one process: spans that begin and end on any thread. Each is alone on an async
 * track while it is open. */
#ifndef ANALYZER_SINK_ASYNC_REQUESTS_H
#define ANALYZER_SINK_ASYNC_REQUESTS_H

#include "analyzer/sink/sink.h"

struct requests;

struct requests *requests_create(struct sink *sink, uint32_t upid);

/* Ends the open ones as unfinished, reports what did not match, and frees them all. */
void requests_finish(struct requests *requests, int64_t ts);

/* These three link the innermost span of `thread`. It is NULL for a begin before the input's
 * events; one that is told again is then ignored. */
void requests_begin(struct requests *requests, struct sink_track *thread, int64_t ts, uint32_t name,
                    uint64_t id);
void requests_link(struct requests *requests, struct sink_track *thread, int64_t ts, uint64_t id);
void requests_end(struct requests *requests, struct sink_track *thread, int64_t ts, uint64_t id);

#endif
