/* What is live in the current input's heaps: over time, at the peak and at the end. A zeroed set
 * is empty. */
#ifndef ANALYZER_SINK_HEAPS_H
#define ANALYZER_SINK_HEAPS_H

#include "analyzer/sink/sink.h"
#include "analyzer/support/map.h"

struct heaps {
    ARRAY(struct heap *) all;
    struct map by_process_and_name; /* to the index plus one */
    struct heap *latest;
};

/* `path` owns the block; 0 outside any span. False if it replaced a live one at that address. */
bool heaps_alloc(struct heaps *heaps, uint32_t upid, uint32_t path, const struct sink_block *block);

/* False, and nothing changes, if the address is not live. */
bool heaps_release(struct heaps *heaps, uint32_t upid, const struct sink_block *block);

/* Writes the rows and empties the set. */
void heaps_finish(struct heaps *heaps, struct store *store);

#endif
