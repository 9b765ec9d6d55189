#include "analyzer/db/views.h"

#include "analyzer/db/view_sql.h"

#include <stddef.h>

/* `shape` is packed by span_shape(). */
#define KIND                                                        \
    "CASE r.shape >> 2 & 7 WHEN 0 THEN 'span' WHEN 1 THEN 'thread'" \
    " WHEN 2 THEN 'pass' WHEN 3 THEN 'task' END"

/* The middle of the bucket that holds the span of the nearest rank. */
#define PERCENTILE(rank)                                                                  \
    "max(r.min_dur, min(r.max_dur, (SELECT d.min_dur + (d.max_dur - d.min_dur) / 2 FROM " \
    "_duration d"                                                                         \
    " WHERE d.name = r.name AND d.percent >= " #rank " ORDER BY d.min_dur LIMIT 1)))"

/* clang-format off */
#define COST_COLUMNS \
    {"calls", NULL, "Number of spans, nested ones included."}, \
    {"total_dur", NULL, "Time with children; recursion is counted once."}, \
    {"self_dur", NULL, "Time without children."}, \
    {"min_dur", NULL, "The shortest span's `dur`."}, \
    {"max_dur", NULL, "The longest span's `dur`."}, \
    {"alloc_bytes", NULL, "Bytes allocated, with children; recursion is counted once."}, \
    {"alloc_count", NULL, "Allocations, with children; recursion is counted once."}, \
    {"self_alloc_bytes", NULL, "Bytes allocated, without children."}, \
    {"self_alloc_count", NULL, "Allocations, without children."}

#define ALLOCATION_COLUMNS \
    {"alloc_bytes", NULL, "Bytes allocated, inside spans or not."}, \
    {"alloc_count", NULL, "Allocations, inside spans or not."}, \
    {"free_count", NULL, "Blocks released."}, \
    {"outside_alloc_bytes", NULL, "The part of `alloc_bytes` with no span open."}, \
    {"outside_alloc_count", NULL, "The part of `alloc_count` with no span open."}
/* clang-format on */

static const struct view_column span[] = {
    {"id", NULL, "Identifies the span."},
    {"parent_id", NULL, "The enclosing span; NULL for a root."},
    {"depth", DEPTH, "Number of enclosing spans."},
    {"kind", KIND,
     "`span`, `pass`, `task`, or `thread` for the root that stands for a thread's life."},
    {"input_id", OF_TRACK("input_id"), "The `input` that it came from."},
    {"track_id", "r.track", "The timeline on which it nests."},
    {"utid", OF_TRACK("utid"), "Its `thread`; NULL on an async track or a lane."},
    {"name", NAME, "What ran."},
    {"detail", DETAIL, "What it ran on, such as a file; NULL if not given."},
    {"ts", NULL, "When it began; NULL if the input gives only totals."},
    {"dur", NULL, "Time with children."},
    {"self_dur", "r.dur - r.child_dur", "Time without children."},
    {"unfinished", "r.shape & 1", "1 if it never ended; it then runs to the last event."},
    {"inexact", "r.shape >> 1 & 1", "1 if its begin or end was lost; a `gap`'s edge stands in."},
    {"alloc_bytes", IF_ALLOCATIONS("r.alloc_bytes"), "Bytes allocated, with children."},
    {"alloc_count", IF_ALLOCATIONS("CASE WHEN r.alloc_count >= 0 THEN r.alloc_count END"),
     "Allocations, with children."},
    {"self_alloc_bytes", IF_ALLOCATIONS("r.alloc_bytes - r.child_alloc_bytes"),
     "Bytes allocated, without children."},
    {"path_id", "r.path", "Its row in `call_tree`."},
    {"last_child_id", "r.id + nullif(r.last_child, 0)", "Its latest child; NULL for a leaf."},
    {"previous_id", "r.id - nullif(r.previous, 0)",
     "The span before it with the same parent and track; NULL for the first."},
    {"category", CATEGORY, "The input's category for it; NULL if not given."},
    {"arg_set_id", ARG_SET, "Its rows in `args`; NULL if it has none."},
    {0},
};

static const struct view_column span_block[] = {
    {"track_id", "r.track", "The timeline."},
    {"utid", OF_TRACK("utid"), "Its `thread`."},
    {"first_ts", NULL, "When the block's first span began."},
    {"last_ts", NULL, "When its last span began."},
    {"first_id", NULL, "The least `id` of its spans; other tracks' ids lie between."},
    {"last_id", NULL, "The greatest."},
    {0},
};

static const struct view_column unfinished_span[] = {
    {"id", NULL, "As in `span`."},
    {"parent_id", NULL, "The enclosing span, which is unfinished too; NULL for a root."},
    {"depth", DEPTH, "Number of enclosing spans."},
    {"kind", KIND, "As in `span`."},
    {"input_id", OF_TRACK("input_id"), "The `input` that it came from."},
    {"upid", OF_TRACK("upid"), "Its `process`."},
    {"utid", OF_TRACK("utid"), "Its `thread`."},
    {"name", NAME, "What ran."},
    {"detail", DETAIL, "What it ran on; NULL if not given."},
    {"ts", NULL, "When it began."},
    {"dur", NULL, "Time until the last event."},
    {"path_id", "r.path", "Its row in `call_tree`."},
    {0},
};

static const struct view_column summary[] = {
    {"name", NAME, "The spans' name."},
    COST_COLUMNS,
    {"p50_dur", PERCENTILE(50), "The median `dur`, within 1.6%."},
    {"p95_dur", PERCENTILE(95), "The `dur` that 95% of the spans do not exceed, within 1.6%."},
    {"p99_dur", PERCENTILE(99), "The same for 99%."},
    {0},
};

static const struct view_column duration_histogram[] = {
    {"name", NAME, "The spans' name."},
    {"min_dur", NULL, "The least `dur` that falls in the bucket."},
    {"max_dur", NULL, "The greatest; at most 1/32 more."},
    {"calls", NULL, "Number of spans in it."},
    {0},
};

static const struct view_column slowest_span[] = {
    {"name", NAME, "What ran."},
    {"span_id", NULL, "The `span`."},
    {"dur", NULL, "Time with children."},
    {0},
};

static const struct view_column detail_summary[] = {
    {"name", NAME, "The spans' name."},
    {"detail", DETAIL, "Their detail, or `(other)` past the limit."},
    COST_COLUMNS,
    {0},
};

static const struct view_column call_tree[] = {
    {"id", NULL, "Identifies the path; greater than its parent's."},
    {"parent_id", NULL, "The path without its last name; NULL for a root."},
    {"depth", NULL, "Number of paths above it."},
    {"name", NAME, "The last name of the path, or `(other)` past the limit."},
    COST_COLUMNS,
    {"overlaps", NULL, "1 on side and async tracks, whose time other paths count too."},
    {0},
};

static const struct view_column stated_total[] = {
    {"input_id", NULL, "The `input` that it came from."},
    {"upid", NULL, "Its `process`."},
    {"name", NAME, "The spans' name."},
    {"calls", NULL, "How many the tool counted; NULL if not given."},
    {"dur", NULL, "Their time, with those too short for the tool to write."},
    {0},
};

static const struct view_column mark[] = {
    {"id", NULL, "Identifies the mark."},
    {"span_id", NULL, "The innermost open span; NULL if none."},
    {"input_id", OF_TRACK("input_id"), "The `input` that it came from."},
    {"track_id", "r.track", "Its timeline."},
    {"utid", OF_TRACK("utid"), "Its `thread`."},
    {"name", NAME, "What happened."},
    {"ts", NULL, "When it happened."},
    {0},
};

static const struct view_column gap[] = {
    {"utid", OF_TRACK("utid"), "The `thread` that lost events."},
    {"ts", NULL, "When the loss began."},
    {"dur", NULL, "How long it lasted."},
    {"lost_events", NULL, "How many were lost; NULL if unknown."},
    {0},
};

static const struct view_column thread[] = {
    {"utid", NULL, "Identifies the thread; a `tid` can repeat."},
    {"upid", NULL, "Its `process`."},
    {"tid", NULL, "The system's id for it."},
    {"name", NULL, "Its last known name."},
    {"start_ts", NULL, "When it was first seen."},
    {"end_ts", NULL, "When it ended or, if `unfinished`, its process's last event."},
    {"is_main_thread", NULL, "1 for the process's first thread."},
    {"unfinished", NULL, "1 if it was not seen to end."},
    {"busy_dur", NULL, "Its time inside spans, other than the one that stands for its life."},
    ALLOCATION_COLUMNS,
    {0},
};

static const struct view_column process[] = {
    {"upid", NULL, "Identifies the process; a `pid` repeats after `exec` and on reuse."},
    {"input_id", NULL, "The `input` that it came from."},
    {"pid", NULL, "The system's id for it."},
    {"name", NULL, "The program's name."},
    {"cmdline", NULL, "The command line, quoted for a shell; `argument` has the words."},
    {"start_ts", NULL, "When its recording began."},
    {"end_ts", NULL, "Its last event, heartbeat or ending."},
    {"start_wall_time", NULL, "`start_ts` in nanoseconds since 1970, UTC."},
    {"parent_pid", NULL, "The system's id for its parent."},
    {"parent_upid", NULL, "The process that created it; NULL if that is not among the inputs."},
    {"previous_upid", NULL, "The program that it replaced by `exec`; else NULL."},
    {"host", NULL, "The machine's name."},
    {"boot_id", NULL, "The machine's boot; times compare only within one."},
    {"ending", NULL,
     "`exited`, `stopped`, `executed`, `died`, `running` or `unknown`; NULL in another tool's "
     "profile."},
    {"exit_status", NULL, "Its status, if it `exited` and that is known."},
    {"signal", NULL, "The signal's number, if it `died` and that is known."},
    {"alloc_mode", NULL,
     "`stacks`, `sampled`, `counts` or `off` under the preload library; else `explicit`."},
    {"peak_resident", NULL, "The largest resident size that a `heartbeat` saw."},
    ALLOCATION_COLUMNS,
    {"unmatched_free_count", NULL, "The part of `free_count` whose address was not live."},
    {"repeated_alloc_count", NULL, "Allocations at a live address; each replaces the older block."},
    {"live_coverage", NULL,
     "What its `heap` rows cover: `whole`, `since_fork`, `window` or `lossy`."},
    {"estimated", "(SELECT max(estimated) FROM _heap WHERE upid = r.upid)",
     "1 if a `heap` is sampled: its spans' and threads' allocations are then estimates."},
    {0},
};

static const struct view_column argument[] = {
    {"upid", NULL, "The `process`."},
    {"position", NULL, "0 for the command itself."},
    {"value", NULL, "The word."},
    {0},
};

static const struct view_column label[] = {
    {"upid", NULL, "The `process`."},
    {"key", NULL, "The label's name."},
    {"value", NULL, "Its text."},
    {0},
};

static const struct view_column heartbeat[] = {
    {"upid", NULL, "The `process`."},
    {"ts", NULL, "When it was taken."},
    {"wall_time", NULL, "`ts` in nanoseconds since 1970, UTC."},
    {"resident", NULL, "Resident size."},
    {"peak_resident", NULL, "The largest resident size so far."},
    {"cgroup_usage", NULL, "Memory used by the process's cgroup."},
    {"cgroup_limit", NULL, "The cgroup's limit; NULL if it has none."},
    {0},
};

static const struct view_column heap[] = {
    {"upid", NULL, "The `process`."},
    {"heap", NAME, "The heap's name; `malloc` for the default one."},
    {"peak_ts", NULL, "When its live bytes first reached their peak; NULL if none was ever live."},
    {"peak_bytes", NULL, "Bytes live at the heap's peak."},
    {"peak_count", NULL, "Blocks live at the heap's peak."},
    {"end_bytes", NULL, "Bytes never freed: live when the recording ended."},
    {"end_count", NULL, "Blocks never freed."},
    {"estimated", NULL, "1 if the figures come from samples."},
    {0},
};

static const struct view_column heap_path[] = {
    {"upid", NULL, "The `process`."},
    {"heap", NAME, "The heap's name; `malloc` for the default one."},
    {"path_id", NULL,
     "The row in `call_tree` that allocated them, without children; NULL outside any span."},
    {"peak_bytes", NULL, "Bytes live at the heap's peak."},
    {"peak_count", NULL, "Blocks live at the heap's peak."},
    {"end_bytes", NULL, "Bytes never freed: live when the recording ended."},
    {"end_count", NULL, "Blocks never freed."},
    {"estimated", NULL, "1 if the figures come from samples."},
    {0},
};

static const struct view_column heap_timeline[] = {
    {"upid", NULL, "The `process`."},
    {"heap", NAME, "The heap's name; `malloc` for the default one."},
    {"ts", NULL, "The interval's last change."},
    {"live_bytes", NULL, "Bytes live after it."},
    {"peak_bytes", NULL, "The most that were live since the row before."},
    {"estimated", NULL, "1 if the figures come from samples."},
    {0},
};

static const struct view_column resident_part[] = {
    {"upid", NULL, "The `process`."},
    {"part", NAME, "`files`, `malloc`, `mmap`, `named heaps` or `unexplained`."},
    {"bytes", "r.live_bytes", "Its share; a process's rows add up to its `peak_resident`."},
    {0},
};

static const struct view_column input[] = {
    {"id", NULL, "Identifies the input."},
    {"run", NULL, "The number of its `run`."},
    {"path", NULL, "The file, as it was named or found."},
    {"format", NULL, "`passtrace` for a trace or a ring file; else the format's name."},
    {"clock", NULL, "What its durations measure: `wall` or `cpu`."},
    {"bytes", NULL, "Its size, with its rotated parts."},
    {0},
};

static const struct view_column diagnostic[] = {
    {"input_id", NULL, "The `input`; NULL for files that were not read."},
    {"kind", NULL, "A stable word, such as `ring_full`."},
    {"count", NULL, "How many events, bytes, spans or files it concerns."},
    {"message", NULL, "The place and the cause."},
    {0},
};

const struct view database_views[] = {
    {"span", "One row per span.", "_span", span},
    {"span_block", "One row per run of a track's spans: a coarse index by time.", "_block",
     span_block},
    {"unfinished_span", "One row per span that never ended.", "_unfinished", unfinished_span},
    {"summary", "One row per span name, over all inputs.", "_summary", summary},
    {"duration_histogram", "One row per span name and range of durations that has a span.",
     "_duration", duration_histogram},
    {"slowest_span", "One row for each of a name's 20 slowest spans.", "_slowest", slowest_span},
    {"detail_summary", "One row per name and detail, over the spans that have a detail.",
     "_detail_summary", detail_summary},
    {"call_tree", "One row per call path, over all threads and inputs.", "_path", call_tree},
    {"stated_total",
     "One row per sum that a tool gives beside its spans, such as clang's `Total` rows.",
     "_stated_total", stated_total},
    {"mark", "One row per point in time that the program marked.", "_mark", mark},
    {"gap", "One row per stretch in which a thread's events were lost.", "_gap", gap},
    {"thread", "One row per thread.", "_thread", thread},
    {"process", "One row per recording of a program; `exec` starts another.", "_process", process},
    {"argument", "One row per word of a command line.", "_argument", argument},
    {"label", "One row per label that the user gave a recording.", "_label", label},
    {"heartbeat", "One row per sample of a process's memory.", "_heartbeat", heartbeat},
    {"heap", "One row per heap of a process.", "_heap", heap},
    {"heap_path", "One row per call path that held blocks at a heap's peak or at the end.",
     "_heap_path", heap_path},
    {"heap_timeline", "One row per interval in which a heap changed.",
     "(SELECT * FROM _heap_point WHERE ts NOT NULL)", heap_timeline},
    {"resident_part", "One row per part of a process's peak resident size.",
     "(SELECT * FROM _heap_point WHERE ts IS NULL)", resident_part},
    {"input", "One row per file that was read.", "_input", input},
    {"diagnostic", "One row per kind of loss or repair in an input; none for a clean one.",
     "_diagnostic", diagnostic},
    {0},
};
