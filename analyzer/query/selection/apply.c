#include "analyzer/query/selection/state.h"

#include "analyzer/sink/state.h"

#include <stdlib.h>

static bool changes_spans(const struct selecting *selecting)
{
    return selecting->has_window || selecting->drops_tracks || selecting->moves_paths;
}

/* Without a span in focus, only stacks are selected. */
static bool reads_spans(const struct selecting *selecting)
{
    return changes_spans(selecting) && (selecting->selection->of[SELECT_FOCUS] == NULL ||
                                        (selecting->matched_names & MATCH_FOCUS));
}

static void write_roll_ups(struct selecting *selecting)
{
    static const char *const tables[] = {"_path", "_summary", "_detail_summary", "_duration",
                                         "_slowest"};
    for (size_t index = 0; index < COUNT_OF(tables); index++)
        shadow_table(selecting, tables[index], NO_ROWS);
    tree_write(&selecting->tree, selecting->store);
}

/* A process in which --in or --focus finds nothing is not selected. */
static void drop_idle_processes(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    sequence_run(sql,
                 "DELETE FROM _chosen_process WHERE upid NOT IN (SELECT upid FROM _chosen_tally"
                 " UNION ALL SELECT upid FROM _chosen_time"
                 " UNION ALL SELECT upid FROM _chosen_sum JOIN _chosen_track ON id = track"
                 " WHERE has_spans AND upid NOT NULL)");
    sequence_run(sql,
                 "DELETE FROM _chosen_thread WHERE upid NOT IN (SELECT upid FROM _chosen_process)");
    sequence_run(sql, "DELETE FROM _chosen_track WHERE upid NOT NULL"
                      " AND upid NOT IN (SELECT upid FROM _chosen_process)");
}

static void check_that_any_is_left(struct selecting *selecting)
{
    if (sequence_number(&selecting->sql, "SELECT 1 FROM _chosen_tally UNION ALL"
                                         " SELECT 1 FROM _chosen_time UNION ALL"
                                         " SELECT 1 FROM _chosen_sum WHERE has_spans") != 0 ||
        (!selecting->narrows_paths &&
         sequence_number(&selecting->sql, "SELECT 1 FROM _chosen_process") != 0))
        return;
    char *words = selection_words(selecting->selection);
    selecting_mismatch(selecting, NULL, "no span, sample or allocation fits all of %s%s%s", words,
                       selecting->notes.message[0] != '\0' ? "; " : "", selecting->notes.message);
    free(words);
}

static void select_figures(struct selecting *selecting)
{
    paths_choose(selecting);
    allocations_pick(selecting);
    if (changes_spans(selecting))
        spans_scan(selecting);
    stacks_select(selecting);
    if (changes_spans(selecting)) {
        check_that_any_is_left(selecting);
        write_roll_ups(selecting);
    }
    if (selecting->narrows_paths)
        drop_idle_processes(selecting);
    tables_select(selecting);
    if (changes_spans(selecting) && selecting_goes_on(selecting))
        work_fill_rollups(selecting->store, true);
}

static void select_all(struct selecting *selecting, struct selection_outcome *outcome)
{
    struct sequence *sql = &selecting->sql;
    window_choose(selecting);
    if (selecting_goes_on(selecting))
        scope_choose(selecting);
    if (selecting_goes_on(selecting))
        names_match(selecting);
    if (!selecting_goes_on(selecting))
        return;
    outcome->since = sequence_number(sql, "SELECT since FROM _chosen_input");
    outcome->until = sequence_number(sql, "SELECT until FROM _chosen_input");
    if (reads_spans(selecting) &&
        sequence_number(sql, "SELECT 1 FROM _diagnostic JOIN _chosen_input ON id = input_id"
                             " WHERE kind = 'filtered'"))
        selecting_note(selecting, "left out: the spans to which import --from, --to or --min-dur "
                                  "gave no row; give the traces, or import without those");
    selecting->store = store_borrow(sql->db, IN_SELECTION);
    if (changes_spans(selecting) || selecting->matched_functions != 0)
        select_figures(selecting);
    else
        tables_select(selecting);
    sequence_check(sql, store_give_back(selecting->store));
    notes_write(selecting, &outcome->caveat);
    shadow_drop_helpers(sql);
}

bool selection_apply(sqlite3 *db, const struct selection *selection, enum selection_reach reach,
                     struct selection_outcome *outcome, struct error *error)
{
    *outcome = (struct selection_outcome){0};
    struct selecting selecting = {.sql.db = db,
                                  .selection = selection,
                                  .with_rows = reach == SELECT_ROWS,
                                  .mismatch = error,
                                  .has_window = selection_has_window(selection)};
    if (!selection_check(selection, error))
        return false;
    sequence_run(&selecting.sql, "BEGIN");
    layer_lift(&selecting.sql, LAYER_SELECTION);
    if (selection_is_set(selection))
        select_all(&selecting, outcome);
    if (selecting_goes_on(&selecting))
        sequence_run(&selecting.sql, "COMMIT");
    /* A progress handler that has cancelled may cancel this too, which also rolls back. */
    if (!sqlite3_get_autocommit(db))
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);

    map_free(&selecting.name_matches);
    map_free(&selecting.function_matches);
    tree_free(&selecting.tree);
    return sequence_end(&selecting.sql, "the database", "cannot apply the selection", error) &&
           !selecting.is_mismatch;
}
