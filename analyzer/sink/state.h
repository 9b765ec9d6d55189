/* What the sink's own files share. */
#ifndef ANALYZER_SINK_STATE_H
#define ANALYZER_SINK_STATE_H

#include "analyzer/sink/args.h"
#include "analyzer/sink/async/links.h"
#include "analyzer/sink/counters.h"
#include "analyzer/sink/lineage.h"
#include "analyzer/sink/memory/heaps.h"
#include "analyzer/sink/pauses.h"
#include "analyzer/sink/rollup/passes.h"
#include "analyzer/sink/rollup/rollup.h"
#include "analyzer/sink/time/core_times.h"
#include "analyzer/sink/time/samples.h"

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
    bool keeps_every_span;
    bool keeps_only_paths;
    struct sink_filter filter;
    struct sink_period recorded; /* of all native inputs */
    struct rollup *rollup;
    struct build_costs *build_costs; /* or NULL */
    ARRAY(uint8_t) build_roles;      /* by name, as far as they were needed */
    struct lineage lineage;
    struct counters counters;
    struct code code;
    bool keeps_allocations;
    int64_t last_allocation_id;
    ARRAY(struct allocation_totals) processes; /* by upid minus one */
    struct arg_sets arg_sets;
    int64_t last_span_id;
    int64_t mark_count;
    uint32_t last_track_id;
    uint32_t last_utid;
    uint32_t last_input_id;

    /* Of the current input; zeroed between inputs. */
    struct current_input {
        uint32_t id;
        uint32_t first_upid;
        uint32_t last_upid;
        uint32_t first_utid;
        uint32_t first_track_id;
        int64_t first_span_id;
        struct sink_period period; /* that the window is measured from */
        struct sink_period window;
        uint64_t rows_left_out;
        uint64_t arguments_outside;
        uint64_t arguments_refused;
        bool has_allocations;
        bool is_recorded_too;
        bool is_resumed; /* it is past its first window */
        enum live_coverage coverage;
        stretch_set unknown;
        struct heaps heaps;
        struct pauses pauses;
        struct pass_sums pass_sums;
        struct samples samples;
        ARRAY(struct core_times) process_times; /* by upid, from `first_upid` */
        struct map level_tracks;                /* by upid and name */
        LIST_HEAD(, sink_track) tracks;
    } input;
};

/* Of a pass or a task. */
struct work {
    bool is_task;
    bool accumulates;
    int64_t serial;
    int64_t pass_serial; /* a task's */
    uint32_t pass_name;  /* a task's */
    int64_t id;
    uint32_t path;
    struct work *outer_pass; /* or NULL */
    bool is_referred_to;     /* by the row of a pass inside it */
    int64_t peak_before;
    struct profile_cost cost;
};

struct open_span {
    int64_t id; /* 0 until span_keep(), as are the links and ids in `row` */
    int64_t child_alloc_count;
    struct work *pass; /* of this span or the nearest around it that is a pass; else NULL */
    struct work *work; /* NULL unless it is a pass or a task */
    size_t args_start; /* in its track's `args` */
    bool child_gives_dur;
    bool child_gives_bytes;
    struct span_row row;
    struct rollup_place place;
};

struct block {
    int64_t first_id; /* 0 while empty */
    int64_t first_ts;
    int64_t last_id;
    int64_t last_ts;
    int64_t spans;
};

/* The `type` column of `track` spells these. */
enum track_kind {
    TRACK_THREAD = 0,
    TRACK_SIDE = 1,
    TRACK_ASYNC = 2,
    TRACK_LANE = 3,
};

struct sink_track {
    struct sink *sink;
    LIST_ENTRY(sink_track) link;
    uint32_t id;
    enum track_kind kind;
    ARRAY(struct open_span) stack;
    struct open_names open_names;
    packed_args args; /* of the open spans, outermost first */
    bool gives_bytes; /* in totals-only rows */
    struct span_links links;
    struct sink_track *fiber; /* the lane of the fiber that a thread runs, if it has spans open */
    int64_t last_root_id;
    int64_t last_ts;
    struct block block;
    int64_t first_span_ts;
    int64_t busy_dur;  /* in spans, other than one that stands for the thread's life */
    size_t height;     /* the most timed spans that were open at once */
    bool has_own_root; /* one that does not stand for the thread's life */

    uint32_t utid;             /* 0 on async tracks and lanes */
    struct sink_thread thread; /* only `upid` unless it is a thread's own track */
    char *thread_name;
    struct allocation_totals allocations;
    stretch_set unknown; /* beside that of its process */
    struct core_times times;
    struct last_sample last_sample;
    int32_t holder;                 /* for its next wait */
    const struct heap *newest_heap; /* of its latest allocation; NULL once that is freed */
    uint64_t newest_address;
    bool is_moving_mapping; /* between the halves of an mremap of anonymous memory */
    unsigned moving_flags;
};

/* The track of the span that a thread is working in. */
static inline struct sink_track *running_track(struct sink_track *track)
{
    return track->fiber != NULL ? track->fiber : track;
}

static inline struct open_span *innermost(struct sink_track *thread)
{
    const struct sink_track *track = running_track(thread);
    return track->stack.count > 0 ? ARRAY_LAST(&track->stack) : NULL;
}

int64_t track_known_part(const struct sink_track *track, int64_t ts, int64_t dur);

/* How much of a span or a wait is in no unknown stretch. */
static inline int64_t known_dur(const struct sink_track *track, int64_t ts, int64_t dur)
{
    const bool knows_all = (track->sink->input.unknown.count | track->unknown.count) == 0;
    return knows_all ? dur : track_known_part(track, ts, dur);
}

/* Adds a span that begins to the track's index by time, and writes the index's last row. */
void track_extend_block(struct sink_track *track, int64_t id, int64_t ts);
void track_close_block(struct sink_track *track);

/* Gives a span of the track, and those around it, an id and a row. Returns the id. */
int64_t span_keep(struct sink_track *track, struct open_span *open);

/* The views give a span's detail as its argument only if it has no other. So this makes it the
 * first of the innermost span's. */
void span_args_start(struct sink_track *track);

/* Writes the rows of a span that has just left the stack, unless the filter leaves it out. */
void span_write(struct sink_track *track, struct open_span *open);

/* Whether a stretch touches the window. The second counts a point that does not. */
bool filter_admits(const struct sink *sink, int64_t ts, int64_t dur);
bool filter_admits_point(struct sink *sink, int64_t ts);

/* span_write(), if it may have rows, and its roll-ups. */
void span_retire(struct sink_track *track, struct open_span *open, const struct span_cost *cost);

/* Adds a pass that has just left the stack to a sum, and frees `open->work`. False, with nothing
 * done, if it needs a row of its own. */
bool work_join_sum(struct sink_track *track, const struct open_span *open);

/* Writes the row of a pass or a task that has just left the stack, and frees `open->work`. */
void work_end(struct sink_track *track, const struct open_span *open);

/* Once, before any input. */
void work_prepare(struct sink *sink);

/* At an input's end: gives tasks their passes and flows, and both their time in collections. */
void work_settle(struct sink *sink);

/* Once the roll-ups are written: gives a probe's bytes to the rows that have no others. */
void work_fill_rollups(struct store *store, bool in_selection);

/* For a sink with `build_costs`. The first returns the span for the roll-ups, which may be in
 * `copy`. */
const struct sink_span *span_begin_in_build(struct sink_track *track, const struct sink_span *span,
                                            struct sink_span *copy);
void span_end_in_build(struct sink_track *track, const struct span_row *row);

/* Ends a track that its input left open. */
void track_abandon(struct sink_track *track);

#endif
