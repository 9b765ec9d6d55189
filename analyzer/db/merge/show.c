/* The layer of one run. */
#include "analyzer/db/merge/merge.h"

#include "analyzer/db/layers.h"
#include "analyzer/db/merge/rules.h"

#include <string.h>

/* likely(): the planner should prefer a query's own bounds on the column. */
static void hide_other_runs(struct sequence *sequence, const struct table_rule *table,
                            long long run)
{
    static const char end[] =
        "SELECT id FROM main._run_end WHERE space = %d AND run <= %lld ORDER BY run DESC";
    const struct column_rule *first = &table->columns[0];
    const int size = (int)strcspn(first->columns, " ");
    const long long before = sequence_number(sequence, end, first->space, run - 1);
    const long long last = sequence_number(sequence, end, first->space, run);
    const bool falls = first->space == ARG_SET_ID;
    layer_filter(sequence, LAYER_RUN, table->name, "likely(%.*s %s %lld) AND likely(%.*s %s %lld)",
                 size, first->columns, falls ? "<" : ">", before, size, first->columns,
                 falls ? ">=" : "<=", last);
}

static void copy_roll_up(struct sequence *sequence, const char *table, long long run)
{
    layer_replace(sequence, LAYER_RUN, table);
    sqlite3_str *columns = sqlite3_str_new(NULL);
    sqlite3_stmt *row =
        sequence_query(sequence,
                       "SELECT name FROM pragma_table_info('_run%s', 'main')"
                       " INTERSECT SELECT name FROM pragma_table_info('%s', 'temp')",
                       table, table);
    for (const char *comma = ""; sequence_step(sequence, row); comma = ", ")
        sqlite3_str_appendf(columns, "%s%s", comma, sequence_text(row, 0));
    /* A file that is older than the table has no columns of it. */
    char *list = sqlite3_str_finish(columns);
    if (list != NULL)
        sequence_run(
            sequence,
            "INSERT INTO %z(%s) SELECT %s FROM main._run%s WHERE run = %lld ORDER BY rowid",
            layer_own(LAYER_RUN, table), list, list, table, run);
    sqlite3_free(list);
}

bool merge_show_run(sqlite3 *db, int64_t number, const char *name, struct error *error)
{
    struct sequence sequence = {.db = db};
    const bool has_others = sequence_number(&sequence, "SELECT count(*) FROM _run") > 1;
    for (const struct table_rule *table = table_rules; has_others && table->name != NULL; table++)
        if (table->role == ROLL_UP)
            copy_roll_up(&sequence, table->name, number);
        else if (table->role == ROWS_OF_A_RUN)
            hide_other_runs(&sequence, table, number);
    return sequence_end(&sequence, name, "cannot read the run", error);
}
