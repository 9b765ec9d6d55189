/* The requests of one process: spans that begin and end on any thread. Each is alone on an async
 * track while it is open. */
#ifndef ANALYZER_SINK_ASYNC_REQUESTS_H
#define ANALYZER_SINK_ASYNC_REQUESTS_H

#include "analyzer/sink/sink.h"

struct requests;

struct requests *requests_create(struct sink *sink, uint32_t upid);

/* Ends the open ones as unfinished, reports what did not match, and frees them all. */
void requests_finish(struct requests *requests, int64_t ts);

/* These three link the innermost span of `thread`. That is NULL for a begin or an end that
 * was carried over from before the kept events. */
void requests_begin(struct requests *requests, struct sink_track *thread, int64_t ts, uint32_t name,
                    uint64_t id);
void requests_link(struct requests *requests, struct sink_track *thread, int64_t ts, uint64_t id);
void requests_end(struct requests *requests, struct sink_track *thread, int64_t ts, uint64_t id);

/* Says that a request outlasts the next interruption. False unless it is open since `ts`. */
bool requests_confirm(struct requests *requests, int64_t ts, uint64_t id);

/* For a stretch from `ts` on that hides begins and ends: ends the others there, as inexact. An end
 * or a link without a begin is no mistake from then on. */
void requests_interrupt(struct requests *requests, int64_t ts);

/* Events were lost up to `ts`, so a request that is older may only seem never to end. */
void requests_note_gap(struct requests *requests, int64_t ts);

#endif
