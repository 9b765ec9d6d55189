/* Which processes, threads and tracks a selection keeps. */
#include "analyzer/query/selection/state.h"

struct matcher {
    bool is_given;
    int64_t id; /* -1 for a pattern */
    regex_t regex;
};

/* chosen(id, text...) in SQL. */
static void chosen(sqlite3_context *context, int count, sqlite3_value **values)
{
    const struct matcher *matcher = sqlite3_user_data(context);
    bool matches =
        !matcher->is_given || (sqlite3_value_type(values[0]) == SQLITE_INTEGER &&
                               matcher->id >= 0 && sqlite3_value_int64(values[0]) == matcher->id);
    for (int index = 1; !matches && matcher->id < 0 && index < count; index++) {
        const char *text = (const char *)sqlite3_value_text(values[index]);
        matches = text != NULL && regexec(&matcher->regex, text, 0, NULL, 0) == 0;
    }
    sqlite3_result_int(context, matches);
}

static void run_matching(struct selecting *selecting, enum selection_part part,
                         const char *statement)
{
    struct sequence *sql = &selecting->sql;
    const char *text = selecting->selection->of[part];
    struct matcher matcher = {.is_given = text != NULL, .id = text ? selection_id(text) : -1};
    if (matcher.is_given &&
        !selection_compile(selecting->selection, part, &matcher.regex, selecting->mismatch)) {
        selecting->is_mismatch = true;
        return;
    }
    sequence_check(
        sql, sqlite3_create_function(sql->db, "chosen", -1, SQLITE_UTF8, &matcher, chosen, 0, 0));
    sequence_run(sql, "%s", statement);
    sqlite3_create_function(sql->db, "chosen", -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    if (matcher.is_given)
        regfree(&matcher.regex);
}

#define IN_WINDOW "coalesce(start_ts < until AND end_ts >= since, 1)"
#define WITHIN_WINDOW "coalesce(start_ts >= since AND end_ts < until, until = 9223372036854775807)"

static void choose_processes(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    const char *text = selecting->selection->of[SELECT_PROCESS];
    sequence_run(sql, "CREATE TEMP TABLE _chosen_process(upid INTEGER PRIMARY KEY, since, until,"
                      " is_whole)");
    run_matching(selecting, SELECT_PROCESS,
                 "INSERT INTO _chosen_process SELECT upid, since, until, " WITHIN_WINDOW
                 " FROM _process JOIN _chosen_input ON id = input_id"
                 " WHERE " IN_WINDOW " AND chosen(pid, name, cmdline)");
    if (text != NULL && sequence_number(sql, "SELECT 1 FROM _chosen_process") == 0)
        selecting_mismatch(
            selecting,
            "SELECT coalesce(name, 'unnamed') || CASE WHEN count(*) > 1 THEN"
            " ' (' || count(*) || ' times)' ELSE coalesce(' (pid ' || pid || ')', '')"
            " END FROM _process JOIN _chosen_input ON id = input_id WHERE " IN_WINDOW
            " GROUP BY name ORDER BY total(end_ts - start_ts) DESC",
            "no process%s matches '%s'; there are", selecting->has_window ? " in the window" : "",
            text);
}

static void choose_threads(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    const char *text = selecting->selection->of[SELECT_THREAD];
    sequence_run(sql, "CREATE TEMP TABLE _chosen_thread(utid INTEGER PRIMARY KEY, upid INT, since,"
                      " until, is_whole)");
    run_matching(selecting, SELECT_THREAD,
                 "INSERT INTO _chosen_thread SELECT utid, upid, since, until, " WITHIN_WINDOW
                 " FROM _thread JOIN _chosen_process USING (upid)"
                 " WHERE " IN_WINDOW " AND chosen(tid, name)");
    sequence_run(sql, "CREATE TEMP TABLE _chosen_track(id INTEGER PRIMARY KEY, upid INT, since,"
                      " until)");
    /* A track without a thread goes by its own name. */
    run_matching(selecting, SELECT_THREAD,
                 "INSERT INTO _chosen_track SELECT t.id, upid, since, until"
                 " FROM _track t JOIN _chosen_input i ON i.id = input_id WHERE CASE"
                 " WHEN utid NOT NULL THEN utid IN (SELECT utid FROM _chosen_thread)"
                 " ELSE chosen(NULL, name)"
                 "  AND (upid IS NULL OR upid IN (SELECT upid FROM _chosen_process)) END");
    if (selecting->selection->of[SELECT_PROCESS] != NULL)
        sequence_run(sql, "DELETE FROM _chosen_track WHERE upid IS NULL");
    if (text == NULL)
        return;
    if (sequence_number(sql, "SELECT 1 FROM _chosen_track") == 0)
        selecting_mismatch(
            selecting,
            "SELECT coalesce(name, 'unnamed') || coalesce(' (tid ' || tid || ')', '')"
            " FROM _thread JOIN _chosen_process USING (upid) WHERE " IN_WINDOW
            " ORDER BY busy_dur DESC",
            "no thread%s matches '%s'; there are", selecting->has_window ? " in the window" : "",
            text);
    sequence_run(sql, "DELETE FROM _chosen_process WHERE upid NOT IN"
                      " (SELECT upid FROM _chosen_track WHERE upid NOT NULL)");
    if (sequence_number(sql, "SELECT 1 FROM _track JOIN _chosen_process USING (upid)"
                             " WHERE utid IS NULL AND name = 'fibers' AND upid NOT IN (SELECT upid"
                             " FROM _chosen_track JOIN (SELECT id FROM _track"
                             " WHERE name = 'fibers') USING (id))"))
        selecting_note(selecting, "left out: the spans of fibers, which belong to no one thread; "
                                  "--thread fibers selects them");
    sequence_run(sql, "UPDATE _chosen_process SET is_whole = 0 WHERE upid IN (SELECT upid"
                      " FROM _thread WHERE utid NOT IN (SELECT utid FROM _chosen_thread))");
}

void scope_choose(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    choose_processes(selecting);
    if (selecting_goes_on(selecting))
        choose_threads(selecting);
    if (!selecting_goes_on(selecting))
        return;
    selecting->drops_tracks =
        sequence_number(sql,
                        "SELECT (SELECT count(*) FROM _track) + (SELECT count(*) FROM _process)"
                        " - (SELECT count(*) FROM _chosen_track)"
                        " - (SELECT count(*) FROM _chosen_process)") > 0;
    selecting->splits_processes =
        sequence_number(sql, "SELECT 1 FROM _chosen_process WHERE NOT is_whole") != 0;
    if (selecting->drops_tracks)
        sequence_run(sql, "DELETE FROM _chosen_input WHERE id NOT IN ("
                          "SELECT input_id FROM _track JOIN _chosen_track USING (id) UNION ALL"
                          " SELECT input_id FROM _process JOIN _chosen_process USING (upid))");
}
