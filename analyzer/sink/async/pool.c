#include "analyzer/sink/async/pool.h"

#include "analyzer/sink/state.h"

struct sink_track *pool_take(track_pool *pool, int64_t ts)
{
    if (pool->count == 0 || (*ARRAY_LAST(pool))->last_ts > ts)
        return NULL;
    return pool->items[--pool->count];
}
