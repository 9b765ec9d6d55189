#include "analyzer/db/merge/rules.h"

#include <stddef.h>
#include <string.h>

/* clang-format off */
#define LAST(column, table) "SELECT max(" column ") AS id FROM main." table
#define OR_LAST(column, table) " UNION ALL " LAST(column, table)

const char *const last_id_queries[FIRST_SHARED_SPACE] = {
    [RUN_ID] = LAST("number", "_run"),
    [INPUT_ID] = LAST("id", "_input"),
    [PROCESS_ID] = LAST("upid", "_process"),
    [THREAD_ID] = LAST("utid", "_thread"),
    [TRACK_ID] = LAST("id", "_track") OR_LAST("id", "_level_track"),
    /* A database of roll-ups alone has no rows in `_span`. */
    [SPAN_ID] = LAST("id", "_span") OR_LAST("id", "_work") OR_LAST("id", "_unfinished"),
    [MARK_ID] = LAST("id", "_mark"),
    [ARG_SET_ID] = "SELECT min(arg_set) AS id FROM main._arg",
    [FLOW_ID] = LAST("id", "_flow"),
    [GC_ID] = LAST("id", "_gc"),
    [LEVEL_ID] = LAST("id", "_level"),
    [ALLOCATION_ID] = LAST("id", "_allocation"),
};

#define PLAIN(names) {.columns = (names)}
#define ID(names, id_space) {.columns = (names), .space = (id_space)}
#define KEY(names, id_space) {.columns = (names), .space = (id_space), .is_key = true}
#define COMBINED(names, sql) {.columns = (names), .combined = (sql)}
#define SUM(names) COMBINED(names, "saturating_sum(%s)")
#define MAX(names) COMBINED(names, "max(%s)")

#define COST \
    SUM("calls total_dur self_dur alloc_bytes alloc_count self_alloc_bytes self_alloc_count"), \
    COMBINED("min_dur", "min(%s)"), MAX("max_dur")
/* That of the row with the greatest `max_dur`, behind which the id is sorted as text. Where a
 * filter has left the slowest span out, what counts is the one that has a row. */
#define SLOWEST \
    {"slowest", SPAN_ID, \
     .combined = "CAST(substr(max(printf('%%020d', min(max_dur, ifnull((SELECT dur FROM main._span" \
                 " WHERE id = slowest AND dur >= 0), max_dur))) || %s), 21) AS INT)"}
#define COUNTER \
    KEY("counter", NAME_ID), KEY("kind", NO_ID), \
    COMBINED("value", "CASE kind WHEN 1 THEN max(value) ELSE saturating_sum(%s) END")
#define SPAN_PLACE \
    ID("track", TRACK_ID), ID("path", PATH_ID), ID("name", NAME_ID), ID("detail", DETAIL_ID), \
    ID("shape", NAME_ID_IN_SHAPE)

#define ALLOCATIONS "alloc_bytes alloc_count free_count outside_alloc_bytes outside_alloc_count"
#define LIVE "peak_bytes peak_count end_bytes end_count estimated"
#define MEASURED \
    "time_dur alloc_bytes top_heap abs_top_heap cpu_dur user_dur idle_dur gc_dur retained_heap"
#define TALLY(prefix) \
    prefix "bytes " prefix "count " prefix "peak_bytes " prefix "leaked_bytes " \
    prefix "leaked_count " prefix "live_before " prefix "live_after "
#define TIME(prefix) prefix "cpu_dur " prefix "wait_dur " prefix "samples "
#define CODE_PLACE \
    KEY("kind", NO_ID), KEY("function file", CODE_TEXT_ID), \
    {"line", .is_key = true, .combined = "CASE kind WHEN 1 THEN %s END"}

/* Gives a function its heaviest line. `group` is what else keeps its rows apart. */
#define CHOOSE_LINES(group, order) \
    "UPDATE combined AS f SET line = l.line FROM (SELECT function AS of_function," \
    " file AS of_file, " group " AS of_group, line, row_number() OVER (PARTITION BY function," \
    "  file, " group " ORDER BY line IS NULL, " order ", rowid) AS place" \
    " FROM temp.combined WHERE kind = 1) l WHERE place = 1 AND kind = 0" \
    " AND (function, file, " group ") IS (of_function, of_file, of_group)"

#define PERCENT_REACHED \
    "100 * sum(sum(calls)) OVER (PARTITION BY name ORDER BY min_dur)" \
    " / sum(sum(calls)) OVER (PARTITION BY name)"

#define KEEP_SLOWEST \
    "DELETE FROM combined WHERE rowid IN (SELECT id FROM (SELECT rowid AS id," \
    " row_number() OVER (PARTITION BY name ORDER BY dur DESC, span_id) AS place FROM combined)" \
    " WHERE place > 20)"

const struct table_rule table_rules[] = {
    {"_name", DICTIONARY, .columns = {ID("id", NAME_ID), KEY("text", NO_ID)}},
    /* Past the limit of `detail_summary` each span has a detail of its own. */
    {"_detail", DICTIONARY, .columns = {ID("id", DETAIL_ID), KEY("text", NO_ID), PLAIN("family")},
     .compared = "id IN (SELECT detail FROM %s._detail_summary)"},
    {"_code_text", DICTIONARY, .columns = {ID("id", CODE_TEXT_ID), KEY("text", NO_ID)}},
    {"_module", DICTIONARY, .columns = {ID("id", MODULE_ID), KEY("path build_id", NO_ID)}},
    {"_frame", DICTIONARY,
     .columns = {ID("id", FRAME_ID), KEY("module", MODULE_ID), KEY("function file", CODE_TEXT_ID),
      KEY("address line", NO_ID), PLAIN("position inlined is_allocator is_standard")},
     .compared = "position = 0"},
    {"_stack", DICTIONARY,
     .columns = {ID("id", STACK_ID), KEY("caller_id", STACK_ID), KEY("frame_id", FRAME_ID)}},
    {"_stack_digest", DERIVED, .columns = {PLAIN("id base data")}},

    {"_path", ROLL_UP,
     .columns = {ID("id", PATH_ID), KEY("parent_id", PATH_ID), KEY("name", NAME_ID),
      KEY("depth overlaps", NO_ID), SLOWEST, COST},
     .is_dictionary_too = true},
    {"_summary", ROLL_UP, .columns = {KEY("name", NAME_ID), COST}},
    {"_duration", ROLL_UP,
     .columns = {KEY("name", NAME_ID), KEY("min_dur max_dur", NO_ID), SUM("calls"),
                 COMBINED("percent", PERCENT_REACHED)},
     .group = "name"},
    {"_slowest", ROLL_UP, .columns = {ID("name", NAME_ID), ID("span_id", SPAN_ID), PLAIN("dur")},
     .group = "name", .afterward = KEEP_SLOWEST},
    {"_detail_summary", ROLL_UP,
     .columns = {KEY("name", NAME_ID), KEY("detail", DETAIL_ID), SLOWEST, COST}},
    {"_path_counter", ROLL_UP, .columns = {KEY("path_id", PATH_ID), COUNTER}},
    {"_name_counter", ROLL_UP, .columns = {KEY("name", NAME_ID), COUNTER}},
    {"_detail_counter", ROLL_UP,
     .columns = {KEY("name", NAME_ID), KEY("detail", DETAIL_ID), COUNTER}},
    {"_call_alloc", ROLL_UP,
     .columns = {KEY("frame", FRAME_ID), KEY("heap", NAME_ID), MAX("estimated"), SUM("bytes count")}},
    {"_code_alloc", ROLL_UP,
     .columns = {CODE_PLACE, KEY("heap", NAME_ID), MAX("estimated"),
      SUM(TALLY("total_") TALLY("") TALLY("own_")),
      COMBINED("total_short_lived short_lived own_short_lived",
               "CASE WHEN NOT max(estimated) THEN saturating_sum(%s) END")},
     .group = "function file heap", .afterward = CHOOSE_LINES("heap", "total_bytes DESC")},
    {"_code_time", ROLL_UP, .columns = {CODE_PLACE, SUM(TIME("") TIME("self_"))},
     .group = "function file",
     .afterward = CHOOSE_LINES("NULL", "ifnull(cpu_dur, 0) DESC, samples DESC, wait_dur DESC")},
    {"_span_function", ROLL_UP,
     .columns = {KEY("name", NAME_ID), KEY("function file", CODE_TEXT_ID),
      SUM(TIME("") TIME("self_") "alloc_bytes self_alloc_bytes")}},
    /* A row without an input would not tell its run. */
    {"_diagnostic", ROLL_UP, .columns = {ID("input_id", INPUT_ID), PLAIN("kind count message")}},

    {"_run", .columns = {ID("number", RUN_ID), PLAIN("label directory")}},
    {"_input", .columns = {ID("id", INPUT_ID), ID("run", RUN_ID), PLAIN("path format clock bytes")}},
    {"_fingerprint", .columns = {ID("input_id", INPUT_ID), PLAIN("identity extent")}},
    {"_stated_total", .columns = {ID("input_id", INPUT_ID), ID("upid", PROCESS_ID),
                                  ID("name", NAME_ID), PLAIN("calls dur")}},

    {"_process", .columns = {
        ID("upid parent_upid previous_upid command_upid", PROCESS_ID), ID("input_id", INPUT_ID),
        PLAIN("pid name cmdline start_ts end_ts start_wall_time parent_pid host boot_id ending"
              " exit_status signal alloc_mode peak_resident unmatched_free_count"
              " repeated_alloc_count live_coverage cpu_source cpu_hz cpu_dur runnable_dur"
              " target " ALLOCATIONS)}},
    {"_command", .columns = {ID("upid", PROCESS_ID), PLAIN("name source output")}},
    {"_critical_job", .columns = {ID("upid", PROCESS_ID), PLAIN("position name ts dur inferred")}},
    {"_process_cost", .columns = {ID("upid", PROCESS_ID), PLAIN(MEASURED)}},
    {"_argument", .columns = {ID("upid", PROCESS_ID), PLAIN("position value")}},
    {"_snapshot", .columns = {
        ID("upid", PROCESS_ID),
        PLAIN("number file is_input is_early ts wall_time cause name dur resident threshold tid "
              "request_id")}},
    {"_skipped_trigger", .columns = {ID("upid", PROCESS_ID), PLAIN("why count error")}},
    {"_label", .columns = {ID("upid", PROCESS_ID), PLAIN("key value")}},
    {"_heartbeat", .columns = {
        ID("upid", PROCESS_ID),
        PLAIN("ts wall_time resident peak_resident cgroup_usage cgroup_limit file_resident user_dur"
              " system_dur minor_faults major_faults voluntary_switches involuntary_switches"
              " threads descriptors throttled_dur throttled_periods")}},
    {"_module_load", .columns = {ID("upid", PROCESS_ID), ID("module", MODULE_ID), PLAIN("bias")}},
    {"_thread", .columns = {
        ID("utid", THREAD_ID), ID("upid", PROCESS_ID),
        PLAIN("tid name start_ts end_ts is_main_thread unfinished busy_dur cpu_dur runnable_dur "
              ALLOCATIONS)}},
    {"_track", .columns = {ID("id parent_id", TRACK_ID), ID("input_id", INPUT_ID),
                           ID("utid", THREAD_ID), ID("upid", PROCESS_ID),
                           PLAIN("kind name has_allocations")}},
    {"_extent", .columns = {ID("track", TRACK_ID), PLAIN("first_ts last_ts height has_own_root")}},
    {"_unknown", .columns = {ID("upid", PROCESS_ID), ID("utid", THREAD_ID), PLAIN("ts dur cause")}},
    {"_gap", .columns = {ID("track", TRACK_ID), PLAIN("ts dur lost_events")}},

    {"_span", .columns = {
        ID("id parent_id", SPAN_ID), SPAN_PLACE, ID("arg_set", ARG_SET_ID),
        PLAIN("previous ts dur child_dur last_child alloc_bytes alloc_count child_alloc_bytes")}},
    {"_block", .columns = {ID("track", TRACK_ID), ID("first_id last_id", SPAN_ID),
                           PLAIN("first_ts last_ts")}},
    {"_unfinished", .columns = {ID("id parent_id", SPAN_ID), SPAN_PLACE, PLAIN("ts dur")}},
    {"_work", .columns = {
        ID("id pass_id", SPAN_ID), SPAN_PLACE, ID("upid", PROCESS_ID), ID("utid", THREAD_ID),
        ID("pass_name", NAME_ID),
        PLAIN("is_task ts dur serial accumulates recursion pass_serial seen_alloc seen_growth"
              " seen_peak seen_live " MEASURED)}},
    {"_gc", .columns = {ID("id", GC_ID), ID("upid", PROCESS_ID), ID("utid", THREAD_ID),
                        ID("pass_id", SPAN_ID), ID("pool cause", NAME_ID),
                        PLAIN("ts dur this_thread")}},
    {"_mark", .columns = {ID("id", MARK_ID), ID("span_id", SPAN_ID), ID("track", TRACK_ID),
                          ID("name", NAME_ID), ID("shape", NAME_ID_IN_SHAPE),
                          ID("arg_set", ARG_SET_ID), PLAIN("ts")}},
    {"_arg", .columns = {ID("arg_set", ARG_SET_ID), ID("key flat_key", NAME_ID),
                         PLAIN("type value")}},
    {"_flow", .columns = {ID("id", FLOW_ID), ID("slice_out slice_in", SPAN_OR_MARK_ID)}},
    {"_request", .columns = {ID("id", SPAN_ID), ID("begin_utid end_utid", THREAD_ID),
                             PLAIN("request_id")}},
    {"_request_span", .columns = {ID("request span_id", SPAN_ID)}},
    {"_level_track", .columns = {ID("id", TRACK_ID), ID("upid", PROCESS_ID), ID("name", NAME_ID)}},
    {"_level", .columns = {ID("id", LEVEL_ID), ID("track_id", TRACK_ID), PLAIN("ts value")}},

    {"_heap", .columns = {ID("upid", PROCESS_ID), ID("name", NAME_ID), PLAIN("peak_ts peaks " LIVE)}},
    {"_heap_path", .columns = {ID("upid", PROCESS_ID), ID("name", NAME_ID), ID("path_id", PATH_ID),
                               PLAIN(LIVE)}},
    {"_heap_point", .columns = {ID("upid", PROCESS_ID), ID("name", NAME_ID),
                                PLAIN("ts live_bytes peak_bytes estimated")}},
    {"_resident_part", .columns = {ID("upid", PROCESS_ID), ID("name", NAME_ID), PLAIN("bytes")}},
    {"_heap_alloc", .columns = {ID("upid", PROCESS_ID), ID("heap", NAME_ID), ID("path_id", PATH_ID),
                                PLAIN(TALLY("") "short_lived estimated")}},
    {"_stack_alloc", .columns = {ID("upid", PROCESS_ID), ID("stack_id", STACK_ID),
                                 ID("heap", NAME_ID), ID("path_id", PATH_ID),
                                 PLAIN(TALLY("") "short_lived estimated")}},
    {"_allocation", .columns = {ID("id", ALLOCATION_ID), ID("utid", THREAD_ID),
                                ID("span_id", SPAN_ID), ID("stack_id", STACK_ID), ID("heap", NAME_ID),
                                ID("upid", PROCESS_ID),
                                PLAIN("estimated address bytes objects ts free_ts peaks_before peaks_at_free" " short_lived gone_ts is_given_up")}},

    {"_sample", .columns = {ID("utid", THREAD_ID), ID("span_id", SPAN_ID), ID("stack_id", STACK_ID),
                            ID("reason", NAME_ID), PLAIN("ts state dur samples unfinished holder_tid")}},
    {"_crash", .columns = {ID("upid", PROCESS_ID), ID("utid", THREAD_ID),
                           PLAIN("signal code address sender_pid")}},
    {"_final_frame", .columns = {ID("upid", PROCESS_ID), ID("utid", THREAD_ID),
                                 ID("frame_id", FRAME_ID), PLAIN("ts depth")}},
    {"_path_time", .columns = {ID("upid", PROCESS_ID), ID("path_id", PATH_ID), PLAIN(TIME(""))}},
    {"_stack_time", .columns = {ID("upid", PROCESS_ID), ID("stack_id", STACK_ID),
                                ID("path_id", PATH_ID), PLAIN(TIME(""))}},
    {"_stack_wait", .columns = {ID("upid", PROCESS_ID), ID("stack_id", STACK_ID),
                                ID("path_id", PATH_ID), ID("reason", NAME_ID),
                                PLAIN("wait_dur waits max_dur")}},
    {0},
};
/* clang-format on */

const struct table_rule *table_rule_find(const char *table)
{
    for (const struct table_rule *rule = table_rules; rule->name != NULL; rule++)
        if (strcmp(rule->name, table) == 0)
            return rule;
    return NULL;
}

bool is_among_words(const char *name, const char *words)
{
    for (const char *word = words; *word != '\0'; word += strspn(word, " ")) {
        const size_t size = strcspn(word, " ");
        if (strncmp(word, name, size) == 0 && name[size] == '\0')
            return true;
        word += size;
    }
    return false;
}

const struct column_rule *column_rule_find(const struct table_rule *table, const char *column)
{
    for (const struct column_rule *rule = table->columns; rule->columns != NULL; rule++)
        if (is_among_words(column, rule->columns))
            return rule;
    return NULL;
}
