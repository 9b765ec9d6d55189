/* What is live in the current input's heaps: over time, at the peak and at the end. A set that
 * is zeroed but for its store is empty. */
#ifndef ANALYZER_SINK_MEMORY_HEAPS_H
#define ANALYZER_SINK_MEMORY_HEAPS_H

#include "analyzer/base/map.h"
#include "analyzer/sink/memory/footprint.h"
#include "analyzer/sink/stacks/code.h"

struct heaps {
    struct store *store;
    ARRAY(struct heap *) all;
    struct map by_process_and_name; /* to the index plus one */
    struct heap *latest;
    ARRAY(struct process_heaps *) usages;
    struct map usage_by_process; /* to the index plus one */
};

/* Made on first use. */
struct heap *heaps_find(struct heaps *heaps, uint32_t upid, uint32_t name);

uint32_t heap_upid(const struct heap *heap);

/* An inner heap's bytes are counted in another heap too. */
void heap_make_inner(struct heap *heap);
bool heap_is_inner(const struct heap *heap);

void heap_doubt_leaks(struct heap *heap);

struct heap_entry {
    uint32_t path; /* owns the block; 0 outside any span */
    struct sink_origin origin;
    int64_t row;     /* in `_allocation`, or 0 */
    bool is_earlier; /* made before the input's events */
    bool is_resumed; /* or, if this is set, before those of a later snapshot */
};

/* How often it has reached a new peak so far. */
int64_t heap_peak_count(const struct heap *heap);

/* False if it replaced another live block at that address. */
bool heap_alloc(struct heap *heap, const struct sink_block *block, const struct heap_entry *entry);
void heap_alloc_bulk(struct heap *heap, uint32_t path, const struct sink_block *block,
                     int64_t objects);

/* Gives the number of objects that went. False, and nothing changes, if the address is not live. */
bool heap_free(struct heap *heap, const struct sink_block *block, bool short_lived,
               int64_t *objects);

/* Gives the number of objects that went. False if fewer bytes were live in bulk. */
bool heap_free_bulk(struct heap *heap, const struct sink_block *block, int64_t *objects);

/* Returns the number of blocks and objects that went. */
int64_t heap_release(struct heap *heap, int64_t ts);

/* See sink_forget_blocks(); not the mappings. Returns the bytes. */
int64_t heap_forget(struct heap *heap, int64_t ts);

/* Of all a process's heaps but the inner ones, together. */
struct heap_usage {
    int64_t live_bytes;
    int64_t peak_bytes;
};

struct heap_usage heaps_usage(struct heaps *heaps, uint32_t upid);
struct footprint *heaps_footprint(struct heaps *heaps, uint32_t upid);

/* Writes the rows and empties the set. */
void heaps_finish(struct heaps *heaps, struct sink *sink);

#endif
