/* The names that --in, --focus and --hide match, and what becomes of each call path. */
#include "analyzer/query/selection/state.h"

#include "analyzer/sink/stacks/tree.h"

#include <string.h>

static const char span_names[] = "SELECT id, text FROM _summary JOIN _name ON id = name";
static const char functions[] =
    "SELECT id, text FROM _code_text WHERE id IN (SELECT function FROM _frame)"
    " AND text <> '" UNKNOWN_FUNCTION "'";

/* Returns `match` if any text does. `regex` is NULL for the very name that --in gives. */
static unsigned match_texts(struct selecting *selecting, const char *texts, const regex_t *regex,
                            enum match match, struct map *matches)
{
    unsigned found = 0;
    for (sqlite3_stmt *row = sequence_query(&selecting->sql, "%s", texts);
         sequence_step(&selecting->sql, row);) {
        const char *text = sequence_text(row, 1);
        if ((regex != NULL ? regexec(regex, text, 0, NULL, 0)
                           : strcmp(text, selecting->selection->of[SELECT_IN])) != 0)
            continue;
        const uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
        const uint64_t before = map_get(matches, id);
        if (before != 0)
            map_remove(matches, id);
        map_add(matches, id, before | match);
        found = match;
    }
    return found;
}

/* False if it is given and matches nothing. */
static bool match_pattern(struct selecting *selecting, enum selection_part part, enum match match)
{
    regex_t regex;
    if (selecting->selection->of[part] == NULL)
        return true;
    if (!selection_compile(selecting->selection, part, &regex, selecting->mismatch))
        return selecting->is_mismatch = true;
    selecting->matched_names |=
        match_texts(selecting, span_names, &regex, match, &selecting->name_matches);
    selecting->matched_functions |=
        match_texts(selecting, functions, &regex, match, &selecting->function_matches);
    regfree(&regex);
    return ((selecting->matched_names | selecting->matched_functions) & match) != 0;
}

#define COSTLIEST_SPANS "SELECT name FROM summary ORDER BY total_dur DESC, name"

void names_match(struct selecting *selecting)
{
    const char *const *texts = selecting->selection->of;
    if (texts[SELECT_IN] != NULL) {
        selecting->matched_names =
            match_texts(selecting, span_names, NULL, MATCH_IN, &selecting->name_matches);
        if (selecting->matched_names == 0)
            selecting_mismatch(selecting, COSTLIEST_SPANS, "no span is named '%s'; there are",
                               texts[SELECT_IN]);
    }
    if (!match_pattern(selecting, SELECT_FOCUS, MATCH_FOCUS))
        selecting_mismatch(selecting,
                           "SELECT * FROM (" COSTLIEST_SPANS " LIMIT 4) UNION ALL SELECT * FROM"
                           " (SELECT function FROM function_alloc GROUP BY 1"
                           " ORDER BY max(self_alloc_bytes) DESC) UNION ALL"
                           " SELECT * FROM (" COSTLIEST_SPANS " LIMIT -1 OFFSET 4)",
                           "no span or function matches '%s'; there are", texts[SELECT_FOCUS]);
    if (!match_pattern(selecting, SELECT_HIDE, MATCH_HIDE))
        selecting_note(selecting, "--hide matches no span or function");
    selecting->narrows_paths = texts[SELECT_IN] != NULL || texts[SELECT_FOCUS] != NULL;
    selecting->moves_paths = selecting->narrows_paths || (selecting->matched_names & MATCH_HIDE);
}

/* Paths that become one take the least of their ids, which keeps a parent's below its children's.
 * Path 0 stands for what lies outside any span. */
void paths_choose(struct selecting *selecting)
{
    struct sequence *sql = &selecting->sql;
    struct selected_tree *tree = &selecting->tree;
    const bool all_inside = selecting->selection->of[SELECT_IN] == NULL;
    const bool all_focused = selecting->selection->of[SELECT_FOCUS] == NULL;
    sequence_run(sql,
                 "CREATE TEMP TABLE _chosen_path(old INTEGER PRIMARY KEY, new INT, is_focused)");
    struct store *store = selecting->store;
    if (all_inside)
        STORE_INSERT(store, "_chosen_path", cell_integer(0), cell_id(0), cell_integer(all_focused));
    struct map focused = {0};
    for (sqlite3_stmt *row =
             sequence_query(sql, "SELECT id, parent_id, name, overlaps FROM _path ORDER BY id");
         sequence_step(sql, row);) {
        const int64_t id = tree->last_path_id = sqlite3_column_int64(row, 0);
        const uint64_t above = (uint64_t)sqlite3_column_int64(row, 1);
        const int64_t name = sqlite3_column_int64(row, 2);
        const uint64_t match = map_get(&selecting->name_matches, (uint64_t)name);
        const bool is_focused = all_focused || (match & MATCH_FOCUS) || map_get(&focused, above);
        if (is_focused && !all_focused)
            map_add(&focused, (uint64_t)id, 1);
        uint32_t path = (uint32_t)map_get(&tree->rows_by_old_path, above);
        if (path == 0 && !all_inside && !(match & MATCH_IN))
            continue;
        if (path == 0 || !(match & MATCH_HIDE))
            path = tree_path(tree, path, name, sqlite3_column_int(row, 3) != 0, id);
        map_add(&tree->rows_by_old_path, (uint64_t)id, path);
        STORE_INSERT(store, "_chosen_path", cell_integer(id),
                     cell_id(tree_at(tree, PER_PATH, path)->key), cell_integer(is_focused));
    }
    map_free(&focused);
}
