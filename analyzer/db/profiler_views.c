#include "analyzer/db/views.h"

#include "analyzer/db/view_sql.h"

#include <stddef.h>

#define MEASURED_OR_SEEN(measured, seen) "coalesce(r." measured ", " IF_ALLOCATIONS("r." seen) ")"

/* The library reads its clocks a moment outside the span. Other tools' figures stay as given. */
#define IS_RECORDED OF_TRACK("(SELECT format = 'passtrace' FROM _input WHERE id = input_id)")
#define WITHIN_DUR(column) \
    "CASE WHEN r." column " > r.dur AND " IS_RECORDED " THEN r.dur ELSE r." column " END"
#define IDLE "max(r.dur - r.cpu_dur, 0)"

/* Unlike sum(), it stops at the largest integer. */
#define SUM(expression) "CAST(total(" expression ") AS INT)"

/* clang-format off */
#define WORK_COLUMNS \
    {"upid", NULL, "Its `process`."}, \
    {"utid", NULL, "Its `thread`."}, \
    {"path_id", "r.path", "Its row in `call_tree`."}, \
    {"ts", NULL, "When it began."}, \
    {"dur", NULL, "Wall time, with children."}, \
    {"unfinished", "r.shape & 1", "1 if it never ended; the program then measured nothing."}, \
    {"cpu_dur", WITHIN_DUR("cpu_dur"), "CPU time of its own thread; in a recording, at most `dur`."}, \
    {"user_dur", WITHIN_DUR("user_dur"), \
     "The part of `cpu_dur` in user mode, in the kernel's coarse ticks."}, \
    {"idle_dur", IDLE, "`dur` less `cpu_dur`."}, \
    {"gc_dur", NULL, "Time in collections; NULL if the process tells of none."}, \
    {"alloc_bytes", MEASURED_OR_SEEN("alloc_bytes", "seen_alloc"), \
     "Bytes allocated, with children."}

#define MEASURED_COLUMNS(mark_meaning) \
    {"time_dur", NULL, "Wall time, or the process's CPU time if the program chose that."}, \
    {"alloc_bytes", NULL, "Bytes allocated, by the probe or else as the thread reported them."}, \
    {"top_heap", NULL, "Growth of the probe's high-water mark."}, \
    {"abs_top_heap", NULL, mark_meaning}, \
    {"cpu_dur", NULL, "CPU time of the measuring thread."}, \
    {"user_dur", NULL, "The part of `cpu_dur` in user mode."}, \
    {"idle_dur", NULL, "Wall time less `cpu_dur`."}, \
    {"gc_dur", NULL, "Time in collections, by the probe or else from `gc`."}, \
    {"retained_heap", NULL, "Bytes in use at the end, by the probe."}

#define COUNTER_COLUMNS \
    {"counter", NAME_IN("counter"), "The counter's name."}, \
    {"kind", "CASE r.kind WHEN 0 THEN 'sum' WHEN 1 THEN 'peak' END", "`sum` or `peak`."}, \
    {"value", NULL, "The sum or the maximum, without children."}
/* clang-format on */

static const struct view_column pass[] = {
    {"id", NULL, "As in `span`."},
    {"parent_id", "r.pass_id", "The nearest pass around it on its thread; NULL if none."},
    {"name", NAME, "What ran."},
    {"detail", DETAIL, "What it ran on; NULL if not given."},
    WORK_COLUMNS,
    {"top_heap", MEASURED_OR_SEEN("top_heap", "seen_growth"),
     "Growth of the heap's high-water mark."},
    {"abs_top_heap", MEASURED_OR_SEEN("abs_top_heap", "seen_peak"),
     "That mark after the pass; never add it up."},
    {"retained_heap", MEASURED_OR_SEEN("retained_heap", "seen_live"),
     "Bytes in use after the pass; never add it up."},
    {"accumulates", NULL, "1 if it is printed in one row with its latest sibling of that name."},
    {"recursion", NULL, "1 inside a span of the same name, 2 if of the same detail too; else 0."},
    {0},
};

static const struct view_column task[] = {
    {"id", NULL, "As in `span`."},
    {"task_id", "r.serial", "Equal in the runs of one task, within a process."},
    {"pass_id", NULL, "The `pass` that made it; NULL if none did, or the input lacks it."},
    {"pass_name", NAME_IN("pass_name"), "That pass's name, even if the input lacks the pass."},
    {"purpose", NAME, "What it is for; the span's name."},
    WORK_COLUMNS,
    {0},
};

static const struct view_column gc[] = {
    {"id", NULL, "Identifies the collection."},
    {"upid", NULL, "Its `process`."},
    {"utid", NULL, "The `thread` that reported it."},
    {"pass_id", NULL, "The innermost `pass` there when it was reported; NULL if none."},
    {"pool", NAME_IN("pool"), "What was collected."},
    {"cause", NAME_IN("cause"), "Why; NULL if not given."},
    {"ts", NULL, "When it began."},
    {"dur", NULL, "How long it took."},
    {"this_thread", NULL, "1 if it stopped only that thread, 0 if all."},
    {0},
};

static const struct view_column measurement[] = {
    {"id", NULL, "As in `pass` or `task`."},
    MEASURED_COLUMNS("That mark at the end."),
    {0},
};

static const struct view_column process_measurement[] = {
    {"upid", NULL, "The `process`."},
    MEASURED_COLUMNS("That mark when the first pass began."),
    {0},
};

static const struct view_column span_counter[] = {
    {"span_name", NAME, "The innermost span's name; NULL outside any span."},
    COUNTER_COLUMNS,
    {0},
};

static const struct view_column detail_counter[] = {
    {"span_name", NAME, "The innermost span's name."},
    {"detail", DETAIL, "Its detail, as in `detail_summary`."},
    COUNTER_COLUMNS,
    {0},
};

static const struct view_column path_counter[] = {
    {"path_id", NULL, "The innermost span's row in `call_tree`; NULL outside any span."},
    COUNTER_COLUMNS,
    {0},
};

#define READY_SUM(counter) ", " SUM("CASE text WHEN '" counter "' THEN value END") " AS " counter
/* clang-format off */
#define READY_COUNTERS \
    READY_SUM("closures_created") READY_SUM("paps_created") READY_SUM("exact_calls") \
    READY_SUM("under_applications") READY_SUM("over_applications") READY_SUM("tail_calls") \
    READY_SUM("direct_calls") READY_SUM("builtin_calls") \
    ", max(CASE text WHEN 'peak_stack_depth' THEN value END) AS peak_stack_depth" \
    " FROM _name_counter JOIN _name ON id = counter WHERE text IN ('closures_created'," \
    " 'paps_created', 'exact_calls', 'under_applications', 'over_applications', 'tail_calls'," \
    " 'direct_calls', 'builtin_calls', 'peak_stack_depth')"
#define CLOSURE_ROWS \
    "(SELECT 1 AS overall, NULL AS name" READY_COUNTERS " GROUP BY overall" \
    " UNION ALL SELECT 0, name" READY_COUNTERS " AND name IS NOT NULL GROUP BY name)"
/* clang-format on */

static const struct view_column closure_stats[] = {
    {"span_name", NAME, "The innermost span's name; NULL in the row for everything."},
    {"closures_created", NULL, "Closures built."},
    {"paps_created", NULL, "Partial applications built."},
    {"exact_calls", NULL, "Calls of a closure with all its arguments."},
    {"under_applications", NULL, "Calls with too few."},
    {"over_applications", NULL, "Calls with too many."},
    {"tail_calls", NULL, "Calls that reused their frame; each is in another column too."},
    {"direct_calls", NULL, "Calls of a function known when compiling."},
    {"builtin_calls", NULL, "Calls of the runtime's own functions."},
    {"peak_stack_depth", NULL, "The deepest stack; NULL if not given."},
    {"total_calls",
     "r.exact_calls + r.under_applications + r.over_applications + r.direct_calls"
     " + r.builtin_calls",
     "`exact_calls + under_applications + over_applications + direct_calls + builtin_calls`."},
    {0},
};

#define HEAP_ROWS                                                          \
    "(SELECT name, heap, " SUM("bytes") " AS bytes, " SUM(                 \
        "count") " AS count, max(estimated) AS estimated FROM _heap_alloc" \
                 " LEFT JOIN _path ON id = path_id GROUP BY name, heap)"

static const struct view_column span_heap[] = {
    {"span_name", NAME, "The innermost span's name in `call_tree`; NULL outside any span."},
    {"heap", NAME_IN("heap"), "The heap's name; `malloc` for the default one."},
    {"alloc_bytes", "r.bytes", "Bytes allocated, without children."},
    {"alloc_count", "r.count", "Blocks and objects allocated, without children."},
    {"estimated", NULL, "1 if the figures come from samples."},
    {0},
};

const struct view profiler_views[] = {
    {"pass", "One row per call of a pass.", "(SELECT * FROM _work WHERE NOT is_task)", pass},
    {"task", "One row per run of a task.", "(SELECT * FROM _work WHERE is_task)", task},
    {"gc", "One row per garbage collection.", "_gc", gc},
    {"measurement", "One row per pass or task: only what the program itself measured.", "_work",
     measurement},
    {"process_measurement", "One row per process that measured itself: its last figures.",
     "_process_cost", process_measurement},
    {"span_counter", "One row per span name and counter.", "_name_counter", span_counter},
    {"detail_counter", "One row per span name, detail and counter.", "_detail_counter",
     detail_counter},
    {"path_counter", "One row per call path and counter.", "_path_counter", path_counter},
    {"closure_stats",
     "One row per span name with a functional runtime's counters, without children, and one "
     "overall.",
     CLOSURE_ROWS, closure_stats},
    {"span_heap", "One row per span name and heap.", HEAP_ROWS, span_heap},
    {0},
};
