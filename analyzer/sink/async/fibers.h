/* The fibers of one process. Each has a lane while it has spans open, and what its thread does
 * meanwhile is charged to those. */
#ifndef ANALYZER_SINK_ASYNC_FIBERS_H
#define ANALYZER_SINK_ASYNC_FIBERS_H

#include "analyzer/sink/sink.h"

struct fibers;
struct fiber;

struct fibers *fibers_create(struct sink *sink, uint32_t upid);

/* Ends the open spans as unfinished, and frees it all. None may be running. */
void fibers_finish(struct fibers *fibers, int64_t ts);

/* The thread runs the fiber from here on. Unless the fiber has `depth` spans open, something was
 * lost, and they are ended. */
struct fiber *fibers_enter(struct fibers *fibers, struct sink_track *thread, int64_t ts,
                           uint64_t id, size_t depth);

/* The rest are for a running fiber. This one may free it. */
void fiber_leave(struct fiber *fiber, int64_t ts);

size_t fiber_depth(const struct fiber *fiber);

/* Where to begin a span at `*ts`, which is moved up if the fiber's times would fall. */
struct sink_track *fiber_track(struct fiber *fiber, int64_t *ts);

/* Ends the innermost span. */
void fiber_end(struct fiber *fiber, int64_t ts, unsigned flags);

#endif
