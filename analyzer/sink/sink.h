/* What every input format feeds. In one pass it nests spans, takes their self cost, rolls them up
 * and writes the database. Its memory follows distinct names, call paths, open spans,
 * live blocks and one input's collections.
 *
 * Inputs come one after another. Text is any bytes, and is copied. */
#ifndef ANALYZER_SINK_SINK_H
#define ANALYZER_SINK_SINK_H

#include "analyzer/base/stretches.h"
#include "analyzer/db/span_table.h"
#include "analyzer/db/store.h"
#include "analyzer/model/heap_names.h"
#include "analyzer/sink/build/chain.h"
#include "analyzer/sink/filter.h"
#include "analyzer/symbols/resolver.h"
#include "format/profile_tree.h"

struct sink;

/* For a time, a pid or a tid that the input does not give, since any other may be negative. */
#define SINK_UNKNOWN INT64_MIN

/* A timeline on which spans nest. The caller keeps it well formed: its times never fall, and each
 * end has a begin. Each thread has one. */
struct sink_track;

/* Without `keep_spans` there are no marks, levels, samples, arguments or flows, and of the spans
 * only the roll-ups, the passes, the tasks and the unfinished. */
struct sink *sink_create(struct store *store, bool keep_spans);

/* Before any input: asks for the rows of `stack`, `stack_alloc` and `stack_time`, with the bytes
 * of `span_function`, and for those of `allocation`. */
void sink_keep_stacks(struct sink *sink);
void sink_keep_allocations(struct sink *sink);

/* Before any input, and without spans: for a command that reads by call path or name. A row of
 * `pass` may then be the sum of many, and `detail_summary` has only its slowest rows. */
void sink_keep_only_paths(struct sink *sink);

/* Before any input, and without spans: fills `costs`, which is empty, in place of the roll-ups by
 * detail. */
struct build_costs;
void sink_keep_build_costs(struct sink *sink, struct build_costs *costs);

/* False if nothing would read the detail of the track's next span, which is no pass or task. */
bool sink_wants_detail(struct sink_track *track, uint32_t name);

struct sink_period {
    int64_t start; /* either may be SINK_UNKNOWN */
    int64_t end;
};

#define SINK_NO_PERIOD ((struct sink_period){SINK_UNKNOWN, SINK_UNKNOWN})

static inline void sink_period_extend(struct sink_period *period, struct sink_period other)
{
    if (other.start != SINK_UNKNOWN &&
        (period->start == SINK_UNKNOWN || other.start < period->start))
        period->start = other.start;
    if (other.end > period->end)
        period->end = other.end;
}

/* Before any input. Native traces share a clock, and `recorded` is their period. Another tool's
 * profile has a period of its own. */
void sink_filter(struct sink *sink, const struct sink_filter *filter, struct sink_period recorded);

/* Widens the current input's period, as each process does. For an input that has several, before
 * its first span. */
void sink_input_period(struct sink *sink, struct sink_period period);

/* Writes the roll-ups, links the processes and frees the sink. */
void sink_finish(struct sink *sink);

/* The id, never 0, by which spans and marks are named. */
uint32_t sink_name(struct sink *sink, const char *text, size_t size);

struct sink_input {
    const char *path;
    const char *format;
    const char *clock;
    int64_t bytes;
    bool is_recorded_too; /* its untimed threads count in no grand total, as side tracks do */
};

void sink_input_begin(struct sink *sink, const struct sink_input *input);

/* Ends the input's remaining threads as unfinished, each at its last event. */
void sink_input_end(struct sink *sink);

/* Sets the current input aside, so that others can be fed before it goes on. Once resumed it may
 * begin no process. */
struct suspended_input *sink_input_suspend(struct sink *sink);
void sink_input_resume(struct sink *sink, struct suspended_input *input);

/* Says that the input records allocations, so that none means 0 and not NULL. The first
 * allocation or release says so too. */
void sink_expect_allocations(struct sink *sink);

/* `process.live_coverage`, from best to worst. */
enum live_coverage {
    COVERAGE_WHOLE,
    COVERAGE_SINCE_FORK,
    COVERAGE_WINDOW,
    COVERAGE_PAUSED,
    COVERAGE_LOSSY,
};

/* Says that the input lacks some allocations, so that a release of an unknown address is no
 * surprise. The worst that is said holds. */
void sink_limit_coverage(struct sink *sink, enum live_coverage coverage);

/* Belongs to the current input or, between inputs, to none. */
void sink_diagnostic(struct sink *sink, const char *kind, uint64_t count, const char *message);

/* The diagnostic "WHAT: COUNT; ADVICE", unless the count is 0. */
void sink_report_count(struct sink *sink, const char *kind, uint64_t count, const char *what,
                       const char *advice);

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

/* As the view `snapshot` has them. */
struct sink_snapshot {
    int64_t number;
    int64_t ts;
    int64_t wall_time;
    int64_t dur;
    int64_t resident;
    int64_t threshold;
    int64_t tid;
    int64_t request_id;
    bool is_request;
    bool is_input;
    bool is_early;
    const char *file;
    const char *cause;
    const char *name;
};

struct sink_heartbeat {
    int64_t ts;
    int64_t wall_time;
    int64_t resident;
    int64_t peak_resident;
    int64_t cgroup_usage;
    int64_t cgroup_limit;
    int64_t file_resident;
    const int64_t *activity; /* the rest of the columns, by enum status_value from STATUS_USER */
};

/* Returns the upid. */
uint32_t sink_process_begin(struct sink *sink);

/* Once, before the input ends and before anything else is stated of the process. */
void sink_process(struct sink *sink, uint32_t upid, const struct sink_process *process);

/* A process in another tool's profile. Numbers are SINK_UNKNOWN and the name NULL where not
 * given. */
struct sink_foreign_process {
    int64_t pid;
    int64_t start_ts;
    int64_t end_ts;
    int64_t start_wall_time;
    const char *name;
};

uint32_t sink_foreign_process(struct sink *sink, const struct sink_foreign_process *process);

/* What took the process's CPU samples, and at which rate it was asked to. */
void sink_cpu_source(struct sink *sink, uint32_t upid, const char *source, int64_t hz);

/* What that process compiled or linked, where its input names it. */
void sink_process_target(struct sink *sink, uint32_t upid, const char *target);

/* The longest chain of the input's jobs, in order. */
void sink_critical_path(struct sink *sink, const chain_jobs *chain, bool is_inferred);

void sink_snapshot(struct sink *sink, uint32_t upid, const struct sink_snapshot *snapshot);
void sink_skipped_triggers(struct sink *sink, uint32_t upid, const char *why, int64_t count,
                           const char *error);
void sink_label(struct sink *sink, uint32_t upid, const char *key, const char *value);
void sink_heartbeat(struct sink *sink, uint32_t upid, const struct sink_heartbeat *heartbeat);

struct sink_thread {
    uint32_t upid;
    int64_t tid;      /* or SINK_UNKNOWN */
    int64_t start_ts; /* or SINK_UNKNOWN */
    const char *name;
    bool is_main;
};

struct sink_track *sink_thread_begin(struct sink *sink, const struct sink_thread *thread);

/* Ends the open spans as unfinished, and frees the track. `ts` may be SINK_UNKNOWN if none is
 * open. */
void sink_thread_end(struct sink_track *track, int64_t ts, bool unfinished);

/* A process and its only thread, of which nothing is known but the program's name, or NULL. */
struct sink_track *sink_untimed_thread_begin(struct sink *sink, const char *program);
uint32_t sink_track_upid(const struct sink_track *track);

/* Tracks that are no thread; `name` may be NULL. They take no allocations.
 *
 * A side track holds what does not nest in its thread's tree: spans that partly overlap others, or
 * a group of totals that divides the same time again. An async track belongs to a process or, with
 * upid 0, to the input. Both count under their names, but in no grand total. A lane is one of
 * several that run jobs in parallel, and counts like a thread. */
struct sink_track *sink_side_track_begin(struct sink_track *thread, const char *name);
struct sink_track *sink_async_track_begin(struct sink *sink, uint32_t upid, const char *name);
struct sink_track *sink_lane_begin(struct sink *sink, uint32_t upid, const char *name);

/* As sink_thread_end(), for those three. The input's end does it for any that remain. */
void sink_track_end(struct sink_track *track, int64_t ts);

struct sink_span {
    int64_t ts; /* SINK_UNKNOWN for a totals-only row, which sink_total_end() must end */
    uint32_t name;
    uint32_t category; /* a name, or 0 */
    enum span_kind kind;
    unsigned flags;     /* enum span_flag */
    const char *detail; /* NULL for none */
    size_t detail_size;
};

void sink_begin(struct sink_track *track, const struct sink_span *span);

/* Ends the innermost span, adding `flags` (enum span_flag) to those of its begin. */
void sink_end(struct sink_track *track, int64_t ts, unsigned flags);

/* The figures of a totals-only row. One that is negative is not given: a self figure is then the
 * row's less its children's, and at least 0. On a side track the self figures are 0, so that they
 * add up to the whole over all rows. */
struct sink_total {
    int64_t dur;
    int64_t self_dur;
    int64_t alloc_bytes;
    int64_t self_alloc_bytes;
    bool sums_children; /* a heading: what it does not give is the sum of its children */
};

/* Ends the innermost span, which any of the begins opened with no `ts`. Its counters, arguments
 * and sink_cost() come before. */
void sink_total_end(struct sink_track *track, const struct sink_total *total);

/* The tool's own sum for a name, such as clang's `Total` rows. It is in `stated_total` alone.
 * `calls` is negative if not given. */
void sink_stated_total(struct sink *sink, uint32_t upid, uint32_t name, int64_t calls, int64_t dur);

/* The `value_type` column of `args` spells these. */
enum sink_arg_type {
    SINK_ARG_NULL = 0,
    SINK_ARG_INT = 1,
    SINK_ARG_REAL = 2,
    SINK_ARG_STRING = 3,
    SINK_ARG_BOOL = 4,
};

struct sink_arg {
    uint32_t key;      /* a name, such as `args.list[0].x` */
    uint32_t flat_key; /* a name: the same without indexes, `args.list.x` */
    enum sink_arg_type type;
    int64_t integer; /* also of a bool */
    double real;
    const char *text;
    size_t text_size;
};

/* Adds to the innermost span, at any time before its end. Of equal keys the last holds. */
void sink_args(struct sink_track *track, const struct sink_arg *args, size_t count);

/* The same for a program's own, of which any number may have one key. A span's detail becomes one
 * of them. */
void sink_set_arg(struct sink_track *thread, const struct sink_arg *arg);

/* A mark with a category and arguments; `kind`, `flags` and `detail` are not read. Returns its id
 * in `slice`, or 0 if the filter leaves it out. */
int64_t sink_instant(struct sink_track *track, const struct sink_span *instant,
                     const struct sink_arg *args, size_t count);

/* The id in `slice` of the innermost span, or 0. It stays good after the span's end. */
int64_t sink_innermost_id(struct sink_track *track);
void sink_flow(struct sink *sink, int64_t from_id, int64_t to_id);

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
void sink_real_level(struct sink *sink, uint32_t upid, int64_t ts, uint32_t name, double value);

void sink_mark(struct sink_track *track, int64_t ts, uint32_t name);
void sink_gap(struct sink_track *track, int64_t ts, int64_t dur, int64_t lost_events);

/* The `cause` column of `unknown_time` spells these. */
enum unknown_cause {
    UNKNOWN_ROTATED = 0,
    UNKNOWN_BETWEEN_SNAPSHOTS = 1,
    UNKNOWN_PAUSED = 2,
};

/* Nothing is known of the input's only process, or of one thread, for a time. Spans and waits that
 * end after this call keep their times, but count only for the rest. */
void sink_unknown(struct sink *sink, struct time_range stretch, enum unknown_cause cause);
void sink_thread_unknown(struct sink_track *track, struct time_range stretch,
                         enum unknown_cause cause);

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

/* The stack of a function that `caller` called, for inputs that name their frames. Equal arguments
 * give one id, which holds for this input. `caller` is 0 for an outermost function; what is not
 * known is NULL or 0. */
uint32_t sink_call(struct sink *sink, uint32_t caller, const char *function, const char *file,
                   uint32_t line);

/* The `state` column of `sample` spells these. */
enum sink_state {
    SINK_RUNNING = 0,
    SINK_WAITING = 1,
};

/* In place of a stack, for time in the recorder: it goes to "(passtrace)", which has no caller. */
#define SINK_RECORDER_STACK UINT32_MAX

/* What a stack cost. A figure that is negative counts as not given. */
struct sink_weight {
    uint32_t stack; /* 0 if not known */
    enum sink_state state;
    int64_t dur;     /* SINK_UNKNOWN in a profile that only counts */
    int64_t samples; /* or the amount in the profile's own unit; 0 for a wait that was timed */
};

/* A sample or a wait of a thread, charged to its innermost span. A wait begins at `ts`, which may
 * lie before the track's latest event or be SINK_UNKNOWN. `reason` is a name, or 0. */
void sink_sample(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                 uint32_t reason);

/* The same for a wait that was not seen to end. It always has a row, as an unfinished span has. */
void sink_unfinished_wait(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                          uint32_t reason);

/* One that is open as a snapshot ends, which a later one may continue. It always gets a row. */
void sink_wait_so_far(struct sink_track *track, int64_t ts, const struct sink_weight *weight,
                      uint32_t reason);

/* The thread that had the lock which the next wait is for, by its tid; 0 for none. */
void sink_next_wait_is_for(struct sink_track *track, int32_t holder);

/* For a profile that has only sums, such as folded stacks. It makes no row of `sample`. */
void sink_stack_total(struct sink *sink, uint32_t upid, const struct sink_weight *weight);

/* What the kernel counted so far; negative if not given. The last one given holds. Without one, a
 * thread's CPU time is that of its samples, and a process's times are those of its threads. */
struct sink_core_times {
    int64_t cpu_dur;
    int64_t runnable_dur; /* waiting for a core */
};

void sink_thread_times(struct sink_track *track, struct sink_core_times times);
void sink_process_times(struct sink *sink, uint32_t upid, struct sink_core_times times);

/* For counts from some time before the end: the samples hold if they come to more. */
void sink_thread_times_at_least(struct sink_track *track, struct sink_core_times times);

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

struct sink_live_sample {
    struct sink_block block;
    struct sink_origin origin;
};

/* The events go on at `ts`, after an unknown stretch. Only these samples are then known to be live:
 * all else is given up. */
void sink_resume_heaps(struct sink *sink, uint32_t upid, int64_t ts,
                       const struct sink_live_sample *samples, size_t count);

/* As sink_alloc() and sink_free(), without addresses: a release takes `size` bytes from the newest
 * in bulk. */
void sink_alloc_bulk(struct sink_track *track, const struct sink_block *block, int64_t objects);
void sink_free_bulk(struct sink_track *track, const struct sink_block *block);

/* Frees all that is in the heap. */
void sink_release_heap(struct sink_track *track, int64_t ts, uint32_t heap);

/* Says, before its first block, that a heap is carved out of another that is recorded. Its bytes
 * then count only in the views by heap. */
void sink_inner_heap(struct sink *sink, uint32_t upid, uint32_t heap);

/* Says that some of a heap's releases cannot be seen, so that what seems live is no leak. */
void sink_miss_releases(struct sink *sink, uint32_t upid, uint32_t heap);

#define SINK_EVERY_HEAP 0

/* Releases will go unseen for a while, but for those of samples. All else that is live in the heap
 * is from now on neither live nor freed. Returns its bytes, without those of inner heaps. */
int64_t sink_forget_blocks(struct sink *sink, uint32_t upid, uint32_t heap, int64_t ts);

struct sink_mapping {
    int64_t change; /* enum mapping_change; others are skipped */
    unsigned flags; /* enum mapping_flag */
    uint32_t stack;
};

/* Changes the block's range of addresses in its heap, which is MAPPED_HEAP and an inner one. */
void sink_mapping(struct sink_track *track, const struct sink_block *block,
                  const struct sink_mapping *mapping);

struct sink_resident {
    int64_t peak_bytes;
    int64_t file_bytes;   /* the part of that which files and shared memory had */
    uint32_t malloc_heap; /* a name */
};

/* Asks, before the process's first block, for its peak resident size to be explained. */
void sink_resident(struct sink *sink, uint32_t upid, const struct sink_resident *resident);

#endif
