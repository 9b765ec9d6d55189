/* Tracks that are lent while spans are open on them, so that their number follows how many
 * requests or fibers there are at once, and not in all. */
#ifndef ANALYZER_SINK_ASYNC_POOL_H
#define ANALYZER_SINK_ASYNC_POOL_H

#include "analyzer/sink/sink.h"

/* The most requests, and the most fibers, that are followed at once. spec/sql.md states it. */
enum {
    MAX_LENT_TRACKS = 100000
};

/* The idle ones. */
typedef ARRAY(struct sink_track *) track_pool;

/* A track that is free from `ts` on, or NULL. */
struct sink_track *pool_take(track_pool *pool, int64_t ts);

#endif
