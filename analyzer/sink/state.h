/* What the sink's own files share. */
#ifndef ANALYZER_SINK_STATE_H
#define ANALYZER_SINK_STATE_H

#include "analyzer/sink/heaps.h"
#include "analyzer/sink/lineage.h"
#include "analyzer/sink/rollup.h"

#include <sys/queue.h>

/* Of a thread or a process. */
struct allocation_totals {
    int64_t bytes;
    int64_t count;
    int64_t frees;
    int64_t outside_bytes;
    int64_t outside_count;
    int64_t unmatched_frees;
    int64_t repeated_addresses;
};

#define ALLOCATION_CELLS(totals)                                                                 \
    cell_integer((totals)->bytes), cell_integer((totals)->count), cell_integer((totals)->frees), \
        cell_integer((totals)->outside_bytes), cell_integer((totals)->outside_count)

struct sink {
    struct store *store;
    struct span_table *spans; /* NULL if they are not kept */
    struct rollup *rollup;
    struct lineage lineage;
    ARRAY(struct allocation_totals) processes; /* by upid minus one */
    int64_t last_span_id;
    uint32_t last_track_id;
    uint32_t last_utid;
    uint32_t last_input_id;

    /* Of the current input; zeroed between inputs. */
    struct current_input {
        uint32_t id;
        uint32_t first_upid;
        uint32_t first_utid;
        uint32_t first_track_id;
        bool has_allocations;
        enum live_coverage coverage;
        struct heaps heaps;
        LIST_HEAD(, sink_track) tracks;
    } input;
};

/* Ends a thread that its input left open. */
void track_abandon(struct sink_track *track);

#endif
