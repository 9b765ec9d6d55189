/* The selected allocations, by stack, process, heap and path. A process that is kept whole has
 * them in its roll-ups; a part of its time or of its threads needs the rows of `allocation`. */
#include "analyzer/query/selection/state.h"

#include "analyzer/query/rows.h"

/* clang-format off */
#define IS_MAPPED "heap IN (SELECT id FROM _name WHERE text = '" MAPPED_HEAP "')"
#define IS_LIVE "address NOT NULL AND free_ts IS NULL"
/* Version 1 has only the timestamps, which may not tell. */
#define IS_AT_PEAK "address NOT NULL AND coalesce(peaks_before < peaks, a.ts <= peak_ts)" \
    " AND coalesce(peaks_at_free = peaks, free_ts > peak_ts, 1)"
#define TALLY "bytes, count, peak_bytes, leaked_bytes, leaked_count, short_lived, live_before," \
    " live_after"
#define TALLY_SUMS \
    SUM("bytes") "," SUM("count") "," KNOWN_SUM("peak_bytes") "," KNOWN_SUM("leaked_bytes") "," \
    KNOWN_SUM("leaked_count") "," KNOWN_SUM("short_lived") "," KNOWN_SUM("live_before") "," \
    KNOWN_SUM("live_after")
/* A block without a time is older than the events. */
#define IS_LIVE_AT(ts) "address NOT NULL AND coalesce(a.ts < " ts ", 1)" \
    " AND coalesce(coalesce(free_ts, gone_ts) >= " ts ", 1)"

/* Such a block is not known to have gone, so it must not count as shrinking. */
#define WAS_GIVEN_UP "(is_given_up NOT NULL AND free_ts < until)"

static const char *const picking[] = {
    /* `is_counted`: in the figures of spans and threads. A heap carved out of malloc's is not, and
     * shows only by the sum being too large. */
    "CREATE TEMP TABLE _chosen_heap(upid INT, heap INT, is_whole, peak_ts, peaks, peak,"
    " bytes_in_all, leaked, has_stacks, is_counted, has_rows, knows_peak, knows_leaks,"
    " PRIMARY KEY (upid, heap))",
    "INSERT OR IGNORE INTO _chosen_heap SELECT upid, heap, is_whole, NULL, NULL, sum(peak_bytes),"
    SUM("bytes") ", sum(leaked_bytes), 0, NOT " IS_MAPPED ", 0, 0, 0"
    " FROM _heap_alloc JOIN _chosen_process USING (upid) GROUP BY upid, heap",
    "UPDATE _chosen_heap AS c SET (peak_ts, peaks) = (SELECT peak_ts, peaks FROM _heap"
    " WHERE upid = c.upid AND name = c.heap),"
    " has_stacks = (upid, heap) IN (SELECT upid, heap FROM _stack_alloc)",
    "UPDATE _chosen_heap SET is_counted = 0 WHERE heap NOT IN (SELECT id FROM _name"
    " WHERE text = 'malloc') AND upid IN (SELECT upid FROM _chosen_heap JOIN _process USING (upid)"
    " WHERE is_counted GROUP BY upid HAVING total(bytes_in_all) > alloc_bytes)",

    /* The rows answer only what they answer rightly for the whole heap. */
    "UPDATE _chosen_heap AS c SET has_rows = bytes = bytes_in_all, knows_peak = at_peak = peak,"
    " knows_leaks = at_end = leaked FROM (SELECT h.upid, a.heap,"
    SUM("bytes * (utid NOT NULL)") " AS bytes,"
    SUM("bytes * (" IS_AT_PEAK ")") " AS at_peak," SUM("bytes * (" IS_LIVE ")") " AS at_end"
    " FROM (SELECT 1 FROM _chosen_heap WHERE NOT is_whole LIMIT 1) CROSS JOIN _allocation a"
    " LEFT JOIN _thread t USING (utid) CROSS JOIN _chosen_heap h"
    " ON h.upid = coalesce(t.upid, a.upid) AND h.heap = a.heap AND NOT is_whole GROUP BY 1, 2) r"
    " WHERE (c.upid, c.heap) = (r.upid, r.heap)",
    "CREATE TEMP TABLE _chosen_itemized AS SELECT upid FROM _process p WHERE alloc_bytes ="
    " (SELECT " SUM("bytes_in_all") " FROM _chosen_heap WHERE upid = p.upid AND is_counted"
    " AND has_rows)",

    "CREATE TEMP TABLE _chosen_block AS SELECT utid, t.upid, a.heap, stack_id, s.path AS path_id,"
    " CASE WHEN s.ts < since OR s.ts + s.dur > until THEN s.id END AS cut_span,"
    " max(estimated) AS estimated," SUM("bytes") " AS bytes," SUM("objects") " AS count,"
    " CASE WHEN knows_peak THEN " SUM("bytes * (" IS_AT_PEAK ")") " END AS peak_bytes,"
    " CASE WHEN knows_leaks THEN " SUM("bytes * (" IS_LIVE ")") " END AS leaked_bytes,"
    " CASE WHEN knows_leaks THEN " SUM("objects * (" IS_LIVE ")") " END AS leaked_count,"
    " CASE WHEN peaks NOT NULL THEN " SUM("short_lived") " END AS short_lived, 0 AS live_before,"
    " CASE WHEN leaked NOT NULL THEN " SUM("bytes * (" IS_LIVE_AT("until") ")") " END AS live_after"
    " FROM (SELECT 1 FROM _chosen_heap WHERE has_rows LIMIT 1) CROSS JOIN _allocation a"
    " CROSS JOIN _chosen_thread t USING (utid) CROSS JOIN _chosen_heap h"
    " ON h.upid = t.upid AND h.heap = a.heap AND has_rows LEFT JOIN _span s ON s.id = span_id"
    " WHERE a.ts >= since AND a.ts < until GROUP BY 1, 3, 4, 5, 6",
    "CREATE INDEX temp._chosen_block_key ON _chosen_block(cut_span)",
};

/* What was live as the window began, or came between two snapshots in it. Its thread may have ended,
 * or be unknown; %d says whether only some threads are selected. */
static const char older_blocks[] =
    "CREATE TEMP TABLE _chosen_older AS SELECT h.upid, a.heap, stack_id, s.path AS path_id,"
    " max(estimated) AS estimated, 0 AS bytes, 0 AS count,"
    " CASE WHEN knows_peak THEN 0 END AS peak_bytes, CASE WHEN knows_leaks THEN 0 END AS leaked_bytes,"
    " CASE WHEN knows_leaks THEN 0 END AS leaked_count,"
    " CASE WHEN peaks NOT NULL THEN 0 END AS short_lived,"
    SUM("bytes * (" IS_LIVE_AT("since") " AND NOT " WAS_GIVEN_UP ")") " AS live_before,"
    " CASE WHEN leaked NOT NULL THEN " SUM("bytes * (" IS_LIVE_AT("until") ")") " END AS live_after"
    " FROM (SELECT 1 FROM _chosen_heap WHERE has_rows LIMIT 1) CROSS JOIN _allocation a"
    " LEFT JOIN _thread t USING (utid) CROSS JOIN _chosen_process p"
    " ON p.upid = coalesce(t.upid, a.upid) CROSS JOIN _chosen_heap h"
    " ON h.upid = p.upid AND h.heap = a.heap AND has_rows LEFT JOIN _span s ON s.id = span_id"
    " WHERE (" IS_LIVE_AT("since") " OR a.utid IS NULL AND a.ts >= since AND a.ts < until)"
    " AND (NOT %d OR a.utid IN (SELECT utid FROM _chosen_thread))"
    " GROUP BY 1, 2, 3, 4";

#define PART(stack, table) "SELECT " stack " AS stack_id, upid, heap, path_id, estimated," \
    " has_stacks, is_counted, " TALLY " FROM " table " JOIN _chosen_heap USING (upid, heap)"

/* `is_beside`: its stack is in focus, but not its span. */
static const char narrowing[] =
    "CREATE TEMP TABLE _chosen_tally AS SELECT s.new AS stack_id, upid, heap, p.old AS old_path,"
    " p.new AS path_id, estimated, has_stacks, is_counted, NOT p.is_focused AS is_beside, " TALLY
    " FROM (" PART("stack_id", "_stack_alloc") " WHERE is_whole"
    " UNION ALL " PART("NULL", "_heap_alloc") " WHERE is_whole AND NOT has_stacks"
    " UNION ALL " PART("stack_id", "_chosen_block")
    " UNION ALL " PART("stack_id", "_chosen_older") ") t"
    " CROSS JOIN _chosen_path p ON p.old = coalesce(t.path_id, 0)"
    " LEFT JOIN _chosen_stack s ON s.old = t.stack_id WHERE p.is_focused OR s.is_focused";

static const char *const filling[] = {
    INSERT("_stack_alloc") "(stack_id, upid, heap, path_id, estimated, " TALLY ")"
    " SELECT stack_id, upid, heap, path_id, max(estimated), " TALLY_SUMS " FROM _chosen_tally"
    " WHERE has_stacks GROUP BY 1, 2, 3, 4",
    INSERT("_heap_alloc") "(upid, heap, path_id, estimated, " TALLY ")"
    " SELECT upid, heap, path_id, max(estimated), " TALLY_SUMS " FROM _chosen_tally"
    " GROUP BY 1, 2, 3",
};
/* clang-format on */

static void note_missing_rows(struct selecting *selecting, sqlite3_stmt *row)
{
    const bool has_other_rows = sqlite3_column_int(row, 0);
    const bool has_stacks = sqlite3_column_int(row, 1);
    const bool is_of_malloc = sqlite3_column_int(row, 2);
    if (has_other_rows && !has_stacks && !is_of_malloc)
        selecting_note(selecting, "left out: heaps that the program counts in bulk (%s)",
                       sequence_text(row, 3));
    else
        selecting_note(selecting,
                       "left out: allocations by %s, which need a row for each; %s"
                       "give the traces, or a database from import --allocations",
                       has_stacks ? "code and heap" : "heap",
                       has_other_rows || !has_stacks ? "record with --alloc stacks, and " : "");
}

void allocations_pick(struct selecting *selecting)
{
    for (size_t index = 0; index < COUNT_OF(picking); index++)
        sequence_run(&selecting->sql, "%s", picking[index]);
    sequence_run(&selecting->sql, older_blocks, selecting->selection->of[SELECT_THREAD] != NULL);
    sqlite3_stmt *row = sequence_query(
        &selecting->sql,
        "SELECT EXISTS (SELECT 1 FROM _allocation), max(has_stacks), max(text = 'malloc'),"
        " group_concat(DISTINCT text) FROM _chosen_heap JOIN _name ON id = heap"
        " WHERE NOT is_whole AND NOT has_rows AND bytes_in_all > 0 AND NOT " IS_MAPPED
        " GROUP BY NULL");
    while (sequence_step(&selecting->sql, row))
        note_missing_rows(selecting, row);
}

/* The sum over only some processes would pass for the whole. */
static void forget_partly_known(struct sequence *sql, const char *figure)
{
    sequence_run(sql,
                 "UPDATE _chosen_tally SET %s = NULL WHERE heap IN"
                 " (SELECT heap FROM _chosen_block WHERE %s IS NULL)",
                 figure, figure);
}

void allocations_narrow(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    sequence_run(sql, "%s", narrowing);
    forget_partly_known(sql, "peak_bytes");
    forget_partly_known(sql, "short_lived");
    shadow_table(selecting, "_stack_alloc", NO_ROWS);
    shadow_table(selecting, "_heap_alloc", NO_ROWS);
    for (size_t index = 0; index < COUNT_OF(filling); index++)
        sequence_run(sql, "%s", filling[index]);
    for (sqlite3_stmt *row = sequence_query(
             sql, "SELECT old_path, " SUM("bytes") ", " SUM(
                      "count") " FROM _chosen_tally"
                               " WHERE is_beside AND is_counted AND count > 0 GROUP BY 1");
         sequence_step(sql, row);)
        tree_add_allocations(
            &selecting->tree,
            (uint32_t)map_get(&selecting->tree.rows_by_old_path, (uint64_t)row_number(row, 0)),
            (struct amounts){QUERY_UNKNOWN, row_number(row, 1), row_number(row, 2)});
    for (sqlite3_stmt *row = sequence_query(sql,
                                            "SELECT DISTINCT old_path FROM _chosen_tally"
                                            " WHERE live_before > 0 AND %d",
                                            selecting->selection->keeps_holders);
         sequence_step(sql, row);)
        tree_keep_path(&selecting->tree, (uint32_t)map_get(&selecting->tree.rows_by_old_path,
                                                           (uint64_t)row_number(row, 0)));
}
