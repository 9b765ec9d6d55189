/* The selected CPU time and waits, by stack, process and path. A process that is kept whole has
 * them in its roll-ups; a part of its time or of its threads needs the rows of `sample`. */
#include "analyzer/query/selection/state.h"

#include "analyzer/query/rows.h"

/* clang-format off */
#define TIME_SUMS KNOWN_SUM("cpu_dur") "," KNOWN_SUM("wait_dur") "," SUM("samples")

/* A sample counts whole at its time; a wait is cut at the window's edges, and where nothing is known. */
#define IS_WAIT "(state = 1 AND s.dur > 0)"
#define INSIDE \
    "(min(s.ts + s.dur, t.until) - max(s.ts, t.since) - (SELECT coalesce(sum(max(0," \
    " min(s.ts + s.dur, t.until, u.ts + u.dur) - max(s.ts, t.since, u.ts))), 0) FROM _unknown u" \
    " WHERE u.upid = t.upid AND (u.utid IS NULL OR u.utid = t.utid)))"
#define SAMPLED(figures) \
    "SELECT stack_id, t.upid, (SELECT path FROM _span WHERE id = span_id)," figures \
    " FROM _chosen_process p CROSS JOIN _chosen_thread t USING (upid)" \
    " CROSS JOIN _sample s USING (utid) WHERE NOT p.is_whole AND s.ts < t.until" \
    " AND (s.ts >= t.since OR " IS_WAIT " AND s.ts + s.dur > t.since)"
#define IN_FOCUS \
    " CROSS JOIN _chosen_path p ON p.old = coalesce(t.path_id, 0)" \
    " LEFT JOIN _chosen_stack s ON s.old = t.stack_id WHERE p.is_focused OR s.is_focused"

static const char *const narrowing[] = {
    "CREATE TEMP TABLE _chosen_time(stack_id, upid, path_id, cpu_dur, wait_dur, samples)",
    "INSERT INTO _chosen_time SELECT s.new, upid, p.new, " TIME_SUMS " FROM ("
    "SELECT stack_id, upid, path_id, cpu_dur, wait_dur, samples FROM _stack_time"
    " JOIN _chosen_process USING (upid) WHERE is_whole UNION ALL "
    SAMPLED("s.dur * (state = 0), (state = 1) * " INSIDE ", samples") ") t" IN_FOCUS
    " GROUP BY 1, 2, 3",
    "CREATE TEMP TABLE _chosen_wait(stack_id, upid, path_id, reason, wait_dur, waits, max_dur)",
    "INSERT INTO _chosen_wait SELECT s.new, upid, p.new, reason, " SUM("wait_dur") ","
    SUM("waits") ", max(max_dur) FROM ("
    "SELECT stack_id, upid, path_id, reason, wait_dur, waits, max_dur FROM _stack_wait"
    " JOIN _chosen_process USING (upid) WHERE is_whole UNION ALL "
    SAMPLED("reason, " INSIDE ", 1, " INSIDE) " AND " IS_WAIT ") t" IN_FOCUS " GROUP BY 1, 2, 3, 4",
};

static const char *const filling[] = {
    INSERT("_stack_time") "(stack_id, upid, path_id, cpu_dur, wait_dur, samples)"
    " SELECT * FROM _chosen_time",
    INSERT("_stack_wait") "(stack_id, upid, path_id, reason, wait_dur, waits, max_dur)"
    " SELECT * FROM _chosen_wait",
    INSERT("_path_time") "(upid, path_id, cpu_dur, wait_dur, samples)"
    " SELECT upid, path_id, " TIME_SUMS " FROM _chosen_time GROUP BY 1, 2",
};
/* clang-format on */

void times_narrow(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    struct selected_tree *tree = &selecting->tree;
    if (sequence_number(sql, "SELECT 1 FROM _path_time JOIN _chosen_process USING (upid)"
                             " WHERE NOT is_whole AND upid NOT IN (SELECT upid FROM _thread t"
                             " WHERE EXISTS (SELECT 1 FROM _sample WHERE utid = t.utid))"))
        selecting_note(selecting, "left out: time by function, of which the input has only "
                                  "totals; a recording has a row for each sample");
    for (size_t index = 0; index < COUNT_OF(narrowing); index++)
        sequence_run(sql, "%s", narrowing[index]);
    shadow_table(selecting, "_stack_time", NO_ROWS);
    shadow_table(selecting, "_stack_wait", NO_ROWS);
    shadow_table(selecting, "_path_time", NO_ROWS);
    for (size_t index = 0; index < COUNT_OF(filling); index++)
        sequence_run(sql, "%s", filling[index]);
    /* A stack may be in focus where no span is. */
    for (sqlite3_stmt *row = sequence_query(sql, "SELECT DISTINCT path_id FROM _chosen_time");
         sequence_step(sql, row);)
        tree_keep_path(tree, (uint32_t)map_get(&tree->rows_by_old_path,
                                               (uint64_t)sqlite3_column_int64(row, 0)));
}
