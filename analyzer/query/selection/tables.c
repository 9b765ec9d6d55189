/* What a selection keeps of each table that is not summed anew. */
#include "analyzer/query/selection/state.h"

#include "analyzer/query/rows.h"

#include <string.h>

/* What a selection does, as far as a rule depends on it. */
enum effect {
    DROPS = 1,   /* processes or threads */
    SPLITS = 2,  /* a process's time or threads */
    NARROWS = 4, /* --in or --focus */
    MOVES = 8,   /* paths */
    CUTS = 16,   /* a window */
    ROWS = 32,   /* its `with_rows`, if it changes any span */
    HIDES = 64,  /* its `with_rows`, in any case */
    PART = SPLITS | NARROWS,
    SOME = DROPS | PART | CUTS,
    ANY = SOME | MOVES,
};

struct rule {
    const char *table;
    unsigned when;       /* any of these; of a table's rules, the first that applies is taken */
    const char *rows;    /* see shadow_table() */
    const char *then[2]; /* statements */
    const char *lost;    /* what it is called, if its rows cannot follow the selection */
};

/* clang-format off */
#define OF_PROCESSES "JOIN _chosen_process c USING (upid)"
#define OF_WHOLE_PROCESSES OF_PROCESSES " WHERE is_whole"
#define OF_TRACKS "JOIN _chosen_track c ON c.id = r.track"
#define IN_WINDOW "coalesce(r.ts >= since AND r.ts < until, until = 9223372036854775807)"
#define OVERLAPS "coalesce(r.ts + r.dur > since AND r.ts < until, until = 9223372036854775807)"
#define CLIP "ts = max(ts, since), dur = min(ts + dur, until) - max(ts, since)"
#define NEW_PATH(column) "(SELECT new FROM _chosen_path WHERE old = " column ")"
#define NEW_STACK "stack_id = (SELECT new FROM _chosen_stack WHERE old = stack_id)"
#define SHOWN(column) "coalesce((SELECT id FROM _span WHERE id = " column ")," \
    " (SELECT shown_id FROM _chosen_span WHERE id = " column "))"
#define HAS(table, column) "EXISTS (SELECT 1 FROM " table " WHERE id = r." column ")"
#define IS_IN_FOCUS(span) "(SELECT is_focused FROM _chosen_path WHERE old = coalesce(" \
    "(SELECT path FROM _whole_span WHERE id = " span "), 0))"
#define IF_WHOLE(column) ", " column " = CASE WHEN is_whole THEN " column " END"
#define COMBINED "CASE kind WHEN 1 THEN max(value) ELSE " SUM("value") " END"

/* What a thread allocated with no span open. */
#define OUTSIDE(figure) \
    "CASE WHEN r.alloc_bytes IS NULL THEN NULL" \
    " WHEN NOT EXISTS (SELECT 1 FROM _chosen_path WHERE old = 0 AND is_focused) THEN 0" \
    " WHEN c.is_whole OR outside_alloc_count = 0 THEN outside_alloc_" figure \
    " WHEN r.upid IN _chosen_itemized THEN (SELECT " SUM(figure) " FROM _chosen_block" \
    "  JOIN _chosen_heap USING (upid, heap) WHERE utid = r.utid AND path_id IS NULL AND is_counted)" \
    " END"
#define IF_ALL(column) "CASE WHEN c.is_whole AND EXISTS (SELECT 1 FROM _chosen_path" \
    " WHERE old = 0 AND is_focused) THEN " column " END"
#define OF_THREADS(figure) "CASE WHEN count(*) = count(" figure ") THEN " SUM(figure) " END"
#define BESIDE(figure, condition) " + (SELECT " SUM(figure) " FROM _chosen_tally" \
    " WHERE upid = t.upid AND is_beside AND is_counted" condition ")"
#define IN_FIBERS(figure) " + (SELECT " SUM(figure) " FROM _chosen_sum f JOIN _track k" \
    " ON k.id = f.track WHERE k.upid = t.upid AND kind = 3)"

static const struct rule rules[] = {
    {"_input", SOME, .rows = "WHERE id IN (SELECT id FROM _chosen_input)"},
    {"_diagnostic", ~0U, .rows = "WHERE input_id IS NULL OR input_id IN (SELECT id FROM _chosen_input)"},
    {"_track", SOME, .rows = "JOIN _chosen_track USING (id)"},
    {"_thread", ANY, .rows = "JOIN _chosen_thread USING (utid)", {
     UPDATE("_thread") "start_ts = max(start_ts, since), end_ts = min(end_ts, until),"
     " cpu_dur = " IF_ALL("cpu_dur") ", runnable_dur = " IF_ALL("runnable_dur") ","
     " outside_alloc_bytes = " OUTSIDE("bytes") ", outside_alloc_count = " OUTSIDE("count")
     " FROM _chosen_thread c WHERE c.utid = r.utid",
     UPDATE("_thread") "busy_dur = CASE WHEN r.busy_dur NOT NULL THEN s.busy_dur END,"
     " free_count = CASE WHEN alloc_count = count + outside_alloc_count THEN free_count END,"
     " alloc_bytes = bytes + outside_alloc_bytes, alloc_count = count + outside_alloc_count"
     " FROM _chosen_sum s JOIN _track t ON t.id = track WHERE t.utid = r.utid AND kind = 0"}},
    {"_process", PART, .rows = OF_PROCESSES, {
     UPDATE("_process") "start_ts = max(start_ts, since), end_ts = min(end_ts, until),"
     " start_wall_time = start_wall_time + (max(start_ts, since) - start_ts),"
     " cpu_dur = coalesce(" IF_ALL("cpu_dur") ", (SELECT " KNOWN_SUM("cpu_dur") " FROM _path_time"
     "  WHERE upid = r.upid)), runnable_dur = " IF_ALL("runnable_dur") ","
     " peak_resident = CASE WHEN start_ts >= since AND end_ts < until THEN peak_resident END"
     " FROM _chosen_process c WHERE c.upid = r.upid",
     UPDATE("_process") "alloc_bytes = bytes, alloc_count = count,"
     " outside_alloc_bytes = outside_bytes, outside_alloc_count = outside_count, free_count = frees,"
     " unmatched_free_count = NULL, repeated_alloc_count = NULL FROM (SELECT upid,"
     OF_THREADS("alloc_bytes") BESIDE("bytes", "") IN_FIBERS("bytes") " AS bytes,"
     OF_THREADS("alloc_count") BESIDE("count", "") IN_FIBERS("count") " AS count,"
     OF_THREADS("outside_alloc_bytes") BESIDE("bytes", " AND old_path = 0") " AS outside_bytes,"
     OF_THREADS("outside_alloc_count") BESIDE("count", " AND old_path = 0") " AS outside_count,"
     OF_THREADS("free_count") " AS frees FROM _thread t GROUP BY upid) s WHERE s.upid = r.upid"}},
    {"_process", SOME, .rows = OF_PROCESSES},
    {"_argument", SOME, .rows = OF_PROCESSES},
    {"_snapshot", SOME, .rows = OF_PROCESSES},
    {"_skipped_trigger", SOME, .rows = OF_PROCESSES},
    {"_label", SOME, .rows = OF_PROCESSES},
    {"_crash", SOME, .rows = OF_PROCESSES},
    {"_final_frame", SOME, .rows = OF_PROCESSES},
    {"_module_load", SOME, .rows = OF_PROCESSES},
    {"_heartbeat", SOME, .rows = OF_PROCESSES " WHERE " IN_WINDOW},
    {"_unknown", SOME, .rows = OF_PROCESSES},
    {"_level_track", SOME, .rows = OF_PROCESSES},
    {"_process_cost", NARROWS, .rows = NO_ROWS},
    {"_process_cost", SOME, .rows = OF_WHOLE_PROCESSES},
    {"_stated_total", NARROWS | MOVES, .rows = NO_ROWS},
    {"_stated_total", SOME, .rows = OF_WHOLE_PROCESSES},
    {"_run_summary", ANY, .rows = NO_ROWS},

    /* How a thread ended is no figure, and is told whatever the window. */
    {"_unfinished", ANY, .rows = OF_TRACKS, {UPDATE("_unfinished") "path = " NEW_PATH("path")}},
    {"_work", ANY, .rows = "JOIN _chosen_span c ON c.id = r.id AND shown_id = r.id", {
     UPDATE("_work") "path = c.path, ts = c.ts, dur = c.dur, recursion = c.recursion,"
     " pass_id = CASE WHEN is_task THEN (SELECT id FROM _chosen_span WHERE id = r.pass_id"
     "  AND shown_id = id) ELSE c.pass_id END, seen_alloc = bytes"
     IF_WHOLE("seen_growth") IF_WHOLE("seen_peak") IF_WHOLE("seen_live") IF_WHOLE("time_dur")
     IF_WHOLE("alloc_bytes") IF_WHOLE("top_heap") IF_WHOLE("abs_top_heap") IF_WHOLE("cpu_dur")
     IF_WHOLE("user_dur") IF_WHOLE("idle_dur") IF_WHOLE("gc_dur") IF_WHOLE("retained_heap")
     " FROM _chosen_span c WHERE c.id = r.id"}},
    {"_gc", NARROWS, .rows = "JOIN _chosen_thread USING (utid) WHERE " OVERLAPS " AND pass_id IN (SELECT"
     " id FROM _whole_work JOIN _chosen_path ON old = path WHERE is_focused)", {
     UPDATE("_gc") CLIP " FROM _chosen_thread c WHERE c.utid = r.utid AND ts NOT NULL"}},
    {"_gc", SOME, .rows = "JOIN _chosen_thread USING (utid) WHERE " OVERLAPS, {
     UPDATE("_gc") CLIP " FROM _chosen_thread c WHERE c.utid = r.utid AND ts NOT NULL"}},

    {"_path_counter", DROPS | SPLITS | CUTS, .rows = NO_ROWS, .lost = "counters"},
    {"_path_counter", MOVES, .rows = NO_ROWS, {
     INSERT("_path_counter") " SELECT new, counter, kind, " COMBINED " FROM _whole_path_counter"
     " JOIN _chosen_path ON old = coalesce(path_id, 0) WHERE is_focused GROUP BY 1, 2, 3"}},
    {"_name_counter", ANY, .rows = NO_ROWS, {
     INSERT("_name_counter") " SELECT name, counter, kind, " COMBINED " FROM _path_counter"
     " LEFT JOIN _path ON id = path_id GROUP BY 1, 2, 3"}},
    {"_detail_counter", DROPS | SPLITS | CUTS, .rows = NO_ROWS},
    {"_detail_counter", MOVES, .rows = NO_ROWS, .lost = "counters by detail"},

    {"_heap", PART, .rows = "WHERE (upid, name) IN (SELECT upid, heap FROM _heap_alloc)", {
     UPDATE("_heap") "peak_bytes = peak, peak_count = NULL, end_bytes = bytes,"
     " end_count = count FROM (SELECT upid, heap, " KNOWN_SUM("peak_bytes") " AS peak, "
     KNOWN_SUM("leaked_bytes") " AS bytes, " KNOWN_SUM("leaked_count") " AS count FROM _heap_alloc"
     " GROUP BY 1, 2) s WHERE (s.upid, s.heap) = (r.upid, r.name)"}},
    {"_heap", SOME, .rows = OF_PROCESSES},
    {"_heap_path", PART | MOVES, .rows = NO_ROWS, {
     INSERT("_heap_path") "(upid, name, path_id, peak_bytes, end_bytes, end_count, estimated)"
     " SELECT upid, heap, path_id, peak_bytes, leaked_bytes, leaked_count, estimated"
     " FROM _heap_alloc WHERE peak_bytes OR leaked_count"}},
    {"_heap_path", SOME, .rows = OF_PROCESSES},
    {"_resident_part", NARROWS, .rows = NO_ROWS},
    {"_resident_part", SOME, .rows = OF_WHOLE_PROCESSES},
    {"_heap_point", NARROWS, .rows = NO_ROWS},
    {"_heap_point", SOME, .rows = OF_PROCESSES " WHERE " IN_WINDOW
     " AND upid NOT IN (SELECT upid FROM _whole_thread JOIN _chosen_process USING (upid) WHERE"
     " start_ts < until AND end_ts >= since AND utid NOT IN (SELECT utid FROM _chosen_thread))"},

    {"_span", ROWS, .rows = NO_ROWS}, /* spans_scan() has written them */
    {"_block", ROWS, .rows = NO_ROWS, {
     INSERT("_block") "(track, first_ts, first_id, last_ts, last_id) SELECT track, min(ts),"
     " min(id), max(ts), max(id) FROM _span WHERE ts NOT NULL GROUP BY track, id >> 10"}},
    {"_mark", ROWS, .rows = OF_TRACKS " WHERE " IN_WINDOW " AND " IS_IN_FOCUS("span_id"),
     {UPDATE("_mark") "span_id = " SHOWN("span_id")}},
    {"_gap", ROWS, .rows = OF_TRACKS " WHERE " OVERLAPS,
     {UPDATE("_gap") CLIP " FROM _chosen_track WHERE id = track"}},
    {"_flow", ROWS, .rows = "WHERE (" HAS("_span", "slice_out") " OR " HAS("_mark", "slice_out") ")"
     " AND (" HAS("_span", "slice_in") " OR " HAS("_mark", "slice_in") ")"},
    {"_request_span", ROWS, .rows = "WHERE " HAS("_span", "request") " AND " HAS("_span", "span_id")},
    {"_sample", ROWS, .rows = "JOIN _chosen_thread USING (utid) LEFT JOIN _chosen_stack s"
     " ON old = stack_id WHERE (" IN_WINDOW " OR state = 1 AND " OVERLAPS ")"
     " AND " IS_IN_FOCUS("span_id") " + coalesce(s.is_focused, 0)", {
     UPDATE("_sample") CLIP " FROM _chosen_thread c WHERE c.utid = r.utid AND state = 1"
     " AND dur NOT NULL",
     UPDATE("_sample") "span_id = " SHOWN("span_id") ", " NEW_STACK}},
    {"_sample", HIDES, .rows = "", {UPDATE("_sample") NEW_STACK}},
    {"_allocation", ROWS, .rows = "JOIN _chosen_thread USING (utid) LEFT JOIN _chosen_stack s"
     " ON old = stack_id WHERE " IN_WINDOW " AND " IS_IN_FOCUS("span_id") " + coalesce(s.is_focused, 0)", {UPDATE("_allocation") "span_id = " SHOWN("span_id") ", " NEW_STACK}},
    {"_allocation", HIDES, .rows = "",
     {UPDATE("_allocation") NEW_STACK}},
};
/* clang-format on */

static unsigned effects_of(const struct selecting *selecting)
{
    const unsigned effects =
        (selecting->drops_tracks ? DROPS : 0U) | (selecting->splits_processes ? SPLITS : 0U) |
        (selecting->narrows_paths ? NARROWS : 0U) | (selecting->moves_paths ? MOVES : 0U) |
        (selecting->has_window ? CUTS : 0U);
    const bool hides = selecting->with_rows && (selecting->matched_functions & MATCH_HIDE);
    return effects | (selecting->with_rows && effects != 0 ? ROWS : 0) | (hides ? HIDES : 0);
}

void tables_select(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    const unsigned effects = effects_of(selecting);
    const char *done = "";
    const char *lost = NULL;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if ((rule->when != ~0U && (rule->when & effects) == 0) || strcmp(rule->table, done) == 0)
            continue;
        done = rule->table;
        shadow_table(selecting, rule->table, rule->rows);
        for (size_t index = 0; index < COUNT_OF(rule->then) && rule->then[index] != NULL; index++)
            sequence_run(sql, "%s", rule->then[index]);
        if (rule->lost != NULL && sequence_number(sql, "SELECT 1 FROM _whole%s", rule->table))
            lost = rule->lost;
    }
    /* Levels may be many, and are seldom read. */
    if (effects & SOME) {
        sequence_run(sql, "CREATE TEMP TABLE _window" IN_SELECTION " AS SELECT id, since, until"
                          " FROM _level_track " OF_PROCESSES);
        layer_filter(sql, LAYER_SELECTION, "_level",
                     "EXISTS (SELECT 1 FROM _window" IN_SELECTION " w"
                     " WHERE w.id = track_id AND " IN_WINDOW ")");
    }
    /* The threads' share of what is selected by stack is not kept. */
    if (selecting->matched_functions & MATCH_FOCUS)
        sequence_run(sql,
                     UPDATE("_thread") "alloc_bytes = NULL, alloc_count = NULL,"
                                       " outside_alloc_bytes = NULL, outside_alloc_count = NULL");
    if (lost != NULL)
        selecting_note(selecting, "left out: %s, of which only totals are kept%s", lost,
                       selecting->drops_tracks && !selecting->splits_processes
                           ? "; give only these processes' traces"
                           : "");
}
