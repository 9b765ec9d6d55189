/* What the sink's own files share. */
#ifndef ANALYZER_SINK_STATE_H
#define ANALYZER_SINK_STATE_H

#include "analyzer/sink/counters.h"
#include "analyzer/sink/heaps.h"
#include "analyzer/sink/lineage.h"
#include "analyzer/sink/pauses.h"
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
    struct counters counters;
    struct code code;
    bool keeps_allocations;
    int64_t last_allocation_id;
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
        int64_t first_span_id;
        bool has_allocations;
        enum live_coverage coverage;
        struct heaps heaps;
        struct pauses pauses;
        struct map level_tracks; /* by upid and name */
        LIST_HEAD(, sink_track) tracks;
    } input;
};

struct open_span {
    int64_t id;
    int64_t child_alloc_count;
    int64_t pass_id;   /* of this span or the nearest around it that is a pass; else 0 */
    struct work *work; /* NULL unless it is a pass or a task */
    struct span_row row;
    struct rollup_place place;
};

struct block {
    int64_t first_id; /* 0 while empty */
    int64_t first_ts;
    int64_t last_id;
    int64_t last_ts;
};

struct sink_track {
    struct sink *sink;
    LIST_ENTRY(sink_track) link;
    uint32_t id;
    ARRAY(struct open_span) stack;
    int64_t last_root_id;
    int64_t last_ts;
    struct block block;

    uint32_t utid;
    struct sink_thread thread;
    char *thread_name;
    struct allocation_totals allocations;
    const struct heap *newest_heap; /* of its latest allocation; NULL once that is freed */
    uint64_t newest_address;
};

static inline struct open_span *innermost(const struct sink_track *track)
{
    return track->stack.count > 0 ? ARRAY_LAST(&track->stack) : NULL;
}

/* Writes the row of a pass or a task that has just left the stack, and frees `open->work`. */
void work_end(struct sink_track *track, const struct open_span *open);

/* Once, before any input. */
void work_prepare(struct sink *sink);

/* At an input's end: gives tasks their passes, and both their time in collections. */
void work_settle(struct sink *sink);

/* Once the roll-ups are written: gives a probe's bytes to the rows that have no others. */
void work_fill_rollups(struct store *store);

/* Ends a thread that its input left open. */
void track_abandon(struct sink_track *track);

#endif
