/* What every input format feeds. In one pass it nests spans, takes their self cost, rolls them up
 * and writes the database. Its memory follows distinct names, call paths, open spans,
 * live blocks and one input's collections.
 *
 * Inputs come one after another. Text is any bytes, and is copied. */
#ifndef ANALYZER_SINK_SINK_H
#define ANALYZER_SINK_SINK_H

#include "analyzer/db/span_table.h"
#include "analyzer/db/store.h"
#include "analyzer/symbols/resolver.h"
#include "format/profile_tree.h"

struct sink;

/* A timeline on which spans nest. The caller keeps it well formed: its times never fall, and each
 * end has a begin. Each thread has one. */
struct sink_track;

/* Without `keep_spans` there are no marks or levels, and of the spans only the roll-ups, the
 * passes, the tasks and the unfinished. */
struct sink *sink_create(struct store *store, bool keep_spans);

/* Before any input: asks for the rows of `stack` and `stack_alloc`, and of `allocation`. */
void sink_keep_stacks(struct sink *sink);
void sink_keep_allocations(struct sink *sink);

/* Writes the roll-ups, links the processes and frees the sink. */
void sink_finish(struct sink *sink);

/* The id, never 0, by which spans and marks are named. */
uint32_t sink_name(struct sink *sink, const char *text, size_t size);

struct sink_input {
    const char *path;
    const char *format;
    const char *clock;
    int64_t bytes;
};

void sink_input_begin(struct sink *sink, const struct sink_input *input);

/* Ends the input's remaining threads as unfinished, each at its last event. */
void sink_input_end(struct sink *sink);

/* Says that the input records allocations, so that none means 0 and not NULL. The first
 * allocation or release says so too. */
void sink_expect_allocations(struct sink *sink);

/* `process.live_coverage`, from best to worst. */
enum live_coverage {
    COVERAGE_WHOLE,
    COVERAGE_SINCE_FORK,
    COVERAGE_WINDOW,
    COVERAGE_LOSSY,
};

/* Says that the input lacks some allocations, so that a release of an unknown address is no
 * surprise. The worst that is said holds. */
void sink_limit_coverage(struct sink *sink, enum live_coverage coverage);

/* Belongs to the current input or, between inputs, to none. */
void sink_diagnostic(struct sink *sink, const char *kind, uint64_t count, const char *message);

/* Numbers are -1 and strings NULL where not given. The fields are columns of `process`. */
struct sink_process {
    int64_t pid;
    int64_t parent_pid;
    int64_t start_ts;
    int64_t end_ts;
    int64_t start_wall_time;
    int64_t exit_status;
    int64_t signal;
    int64_t peak_resident;
    const char *name;
    const char *host;
    const char *boot_id;
    const char *ending;
    const char *alloc_mode;
    const char *const *arguments;
    size_t argument_count;
};

struct sink_heartbeat {
    int64_t ts;
    int64_t wall_time;
    int64_t resident;
    int64_t peak_resident;
    int64_t cgroup_usage;
    int64_t cgroup_limit;
};

/* Returns the upid. */
uint32_t sink_process(struct sink *sink, const struct sink_process *process);
void sink_label(struct sink *sink, uint32_t upid, const char *key, const char *value);
void sink_heartbeat(struct sink *sink, uint32_t upid, const struct sink_heartbeat *heartbeat);

struct sink_thread {
    uint32_t upid;
    int64_t tid;
    int64_t start_ts;
    const char *name;
    bool is_main;
};

struct sink_track *sink_thread_begin(struct sink *sink, const struct sink_thread *thread);

/* Ends the open spans as unfinished, and frees the track. */
void sink_thread_end(struct sink_track *track, int64_t ts, bool unfinished);

struct sink_span {
    int64_t ts;
    uint32_t name;
    enum span_kind kind;
    unsigned flags;     /* enum span_flag */
    const char *detail; /* NULL for none */
    size_t detail_size;
};

void sink_begin(struct sink_track *track, const struct sink_span *span);

/* Ends the innermost span, adding `flags` (enum span_flag) to those of its begin. */
void sink_end(struct sink_track *track, int64_t ts, unsigned flags);

/* These two begin a span of their kind. `serial` is the input's own number for a pass, unique in
 * its process, or 0. A task may come before or after the pass that it names. */
struct sink_pass {
    int64_t serial;
    bool accumulates;
};

struct sink_task {
    int64_t serial; /* equal in the runs of one task */
    int64_t pass_serial;
    uint32_t pass_name; /* 0 for none */
};

void sink_pass_begin(struct sink_track *track, struct sink_span span, struct sink_pass pass);
void sink_task_begin(struct sink_track *track, struct sink_span span, struct sink_task task);

/* What the program measured, up to PROFILE_RETAINED: of the innermost span if that is a pass or a
 * task, and of a process so far. The last one holds. */
void sink_cost(struct sink_track *track, const struct profile_cost *cost);
void sink_process_cost(struct sink *sink, uint32_t upid, const struct profile_cost *cost);

struct sink_collection {
    int64_t ts; /* may lie before the track's latest event */
    int64_t dur;
    uint32_t pool;    /* a name */
    uint32_t cause;   /* a name, or 0 */
    bool this_thread; /* else it stopped the whole process */
};

void sink_collection(struct sink_track *track, const struct sink_collection *collection);

/* The `kind` column of the views spells these. */
enum sink_counter_kind {
    SINK_SUM = 0,
    SINK_PEAK = 1,
};

/* Charged to the innermost span, or to none. */
void sink_count(struct sink_track *track, uint32_t name, enum sink_counter_kind kind,
                int64_t value);
void sink_level(struct sink_track *track, int64_t ts, uint32_t name, int64_t value);

void sink_mark(struct sink_track *track, int64_t ts, uint32_t name);
void sink_gap(struct sink_track *track, int64_t ts, int64_t dur, int64_t lost_events);

/* The same id for the same arguments. `build_id` is empty if there is none. */
uint32_t sink_module(struct sink *sink, const char *path, const char *build_id, uint32_t edition);
void sink_module_load(struct sink *sink, uint32_t upid, uint32_t module, uint64_t bias);

/* A return address in a module or, with module 0, one place in a source. */
struct sink_frame {
    uint32_t module;
    const char *module_path;
    uint64_t address;
    struct source_frames sources;
};

/* The id, never 0, which holds for every input. */
uint32_t sink_frame(struct sink *sink, const struct sink_frame *frame);

/* Defines the input's next stack; they count from 1. The caller is an earlier one, or 0. Frame 0
 * stands for unknown callers. */
void sink_stack(struct sink *sink, uint32_t caller, uint32_t frame);

struct sink_block {
    int64_t ts;
    uint32_t heap; /* a name */
    uint64_t address;
    uint64_t size; /* not read for a release */
};

/* Charged to the innermost span, and to the thread. Any thread of the process may free it. */
void sink_alloc(struct sink_track *track, const struct sink_block *block);
void sink_free(struct sink_track *track, const struct sink_block *block);

/* What else is known of an allocation. A sample's size is that of all that it stands for; at
 * address 0 it is never live. */
struct sink_origin {
    uint32_t stack; /* 0 for none */
    bool is_sample;
    int64_t objects;
};

void sink_alloc_from(struct sink_track *track, const struct sink_block *block,
                     const struct sink_origin *origin);

/* A sample from before the input's events: it is live, but counts as no allocation. */
void sink_earlier_sample(struct sink *sink, uint32_t upid, const struct sink_block *block,
                         const struct sink_origin *origin);

/* The same without addresses: a release takes `size` bytes from the newest in bulk. */
void sink_alloc_bulk(struct sink_track *track, const struct sink_block *block, int64_t objects);
void sink_free_bulk(struct sink_track *track, const struct sink_block *block);

/* Frees all that is in the heap. */
void sink_release_heap(struct sink_track *track, int64_t ts, uint32_t heap);

/* Says, before its first block, that a heap is carved out of another that is recorded. Its bytes
 * then count only in the views by heap. */
void sink_inner_heap(struct sink *sink, uint32_t upid, uint32_t heap);

#endif
