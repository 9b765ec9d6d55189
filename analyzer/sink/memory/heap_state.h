/* What heaps.c, which follows a heap, shares with mappings.c and with heap_rows.c, which writes it.
 */
#ifndef ANALYZER_SINK_MEMORY_HEAP_STATE_H
#define ANALYZER_SINK_MEMORY_HEAP_STATE_H

#include "analyzer/sink/memory/blocks.h"
#include "analyzer/sink/memory/heaps.h"
#include "analyzer/sink/memory/mappings.h"
#include "analyzer/sink/rollup/rollup.h"

struct amount {
    int64_t bytes;
    int64_t count;
};

/* An owner notes its share of a peak only when it next changes, so a new peak costs nothing. */
struct owner {
    uint32_t path;
    uint32_t stack;
    uint64_t noted_peak; /* the number of the peak that `at_peak` is for */
    struct amount live;
    struct amount at_peak;
    struct amount allocated;
    int64_t short_lived;
    int64_t earlier_bytes; /* live when the events begin */
};

/* Bytes in bulk that one owner allocated in a row. */
struct run {
    uint32_t owner;
    struct amount amount;
};

/* An interval in which the heap changed. */
struct point {
    int64_t ts; /* of its last change */
    int64_t bytes;
    int64_t peak_bytes;
};

struct process_heaps {
    struct heap_usage usage;
    struct footprint footprint;
};

struct heap {
    uint32_t upid;
    uint32_t name;
    struct heap_usage *usage;    /* its process's; NULL for an inner heap */
    struct footprint *footprint; /* its process's */
    struct block_table blocks;
    struct mappings mappings;
    ARRAY(struct run) runs;     /* the newest last */
    ARRAY(struct owner) owners; /* by a block's owner minus one */
    struct map owners_by_path_and_stack;
    struct map weights;        /* by address: a live sample's objects, plus one */
    struct map earlier_stacks; /* by address: the stack, plus one, of a block from before */
    struct map rows;           /* by address: a live block's id in `_allocation` */
    struct store *store;
    bool estimated;
    bool has_stacks;
    bool misses_releases;
    struct amount live;
    struct amount at_peak;
    int64_t peak_ts;
    uint64_t peak_number; /* 0 before the first allocation */
    ARRAY(struct point) points;
    unsigned interval_bits;
};

static inline void note_peak(const struct heap *heap, struct owner *owner)
{
    if (owner->noted_peak != heap->peak_number) {
        owner->noted_peak = heap->peak_number;
        owner->at_peak = owner->live;
    }
}

/* For mappings.c, which keeps the ranges. The first returns the new range's owner. */
uint32_t heap_add_range(struct heap *heap, uint32_t path, uint32_t stack, int64_t bytes,
                        int64_t ts);
/* A count of -1 says that the range fell in two. */
void heap_cut_range(struct heap *heap, uint32_t owner, struct amount amount, int64_t ts);

#endif
