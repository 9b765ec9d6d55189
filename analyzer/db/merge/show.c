/* A name in `temp` hides the same in `main`, but not from the views there. So tables and views are
 * all made again in `temp`, where the tables hold one run. */
#include "analyzer/db/merge/merge.h"

#include "analyzer/db/merge/rules.h"
#include "analyzer/db/schema.h"
#include "analyzer/db/sequence.h"

#include <stdlib.h>
#include <string.h>

/* likely(): the planner should prefer a query's own bounds on the column. */
static void hide_other_runs(struct sequence *sequence, const struct table_rule *table,
                            bool has_rowid, long long run)
{
    static const char end[] =
        "SELECT id FROM main._run_end WHERE space = %d AND run <= %lld ORDER BY run DESC";
    const struct column_rule *first = &table->columns[0];
    const int size = (int)strcspn(first->columns, " ");
    const long long before = sequence_number(sequence, end, first->space, run - 1);
    const long long last = sequence_number(sequence, end, first->space, run);
    const bool falls = first->space == ARG_SET_ID;
    sequence_run(sequence,
                 "CREATE TEMP VIEW %s AS SELECT *%s FROM main.%s"
                 " WHERE likely(%.*s %s %lld) AND likely(%.*s %s %lld)",
                 table->name, has_rowid ? ", rowid AS rowid" : "", table->name, size,
                 first->columns, falls ? "<" : ">", before, size, first->columns,
                 falls ? ">=" : "<=", last);
}

static void copy_roll_up(struct sequence *sequence, const char *table, long long run)
{
    sqlite3_str *columns = sqlite3_str_new(NULL);
    sqlite3_stmt *row = sequence_query(sequence, "PRAGMA temp.table_info(%s)", table);
    for (const char *comma = ""; sequence_step(sequence, row); comma = ", ")
        sqlite3_str_appendf(columns, "%s%s", comma, sequence_text(row, 1));
    sequence_run(sequence,
                 "INSERT INTO temp.%s SELECT %z FROM main._run%s WHERE run = %lld ORDER BY rowid",
                 table, sqlite3_str_finish(columns), table, run);
}

/* `row` is from sqlite_schema: the type, the table's name, and the statement after CREATE. */
static void shadow_table(struct sequence *sequence, sqlite3_stmt *row, long long run)
{
    const struct table_rule *table = table_rule_find(sequence_text(row, 1));
    const bool is_table = strcmp(sequence_text(row, 0), "table") == 0;
    const char *statement = sequence_text(row, 2);
    if (table != NULL && table->role == ROLL_UP) {
        sequence_run(sequence, "CREATE %s %s", is_table ? "TEMP" : "", statement);
        if (is_table)
            copy_roll_up(sequence, table->name, run);
    } else if (table != NULL && table->role == ROWS_OF_A_RUN && is_table) {
        hide_other_runs(sequence, table, strstr(statement, "WITHOUT ROWID") == NULL, run);
    }
}

/* SQLite trusts what is in `temp`, so the statements come from our schema, not from the file's.
 * With `run` NULL, only the views that are missing. */
static void shadow_schema(struct sequence *sequence, const int64_t *run)
{
    struct sequence ours = {0};
    sequence_check(&ours, sqlite3_open(":memory:", &ours.db));
    if (ours.failure == NULL)
        sequence_check(&ours, schema_create(ours.db));
    sqlite3_stmt *row =
        sequence_query(&ours, "SELECT type, tbl_name, substr(sql, length('CREATE ') + 1)"
                              " FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid");
    while (sequence_step(&ours, row)) {
        if (strcmp(sequence_text(row, 0), "view") == 0)
            sequence_run(sequence, "CREATE TEMP VIEW IF NOT EXISTS %s",
                         sequence_text(row, 2) + strlen("VIEW "));
        else if (run != NULL)
            shadow_table(sequence, row, *run);
    }
    if (ours.failure != NULL)
        sequence_fail(sequence, "%s", ours.failure);
    sqlite3_close(ours.db);
    free(ours.failure);
}

bool merge_show_run(sqlite3 *db, int64_t number, const char *name, struct error *error)
{
    struct sequence sequence = {.db = db};
    if (sequence_number(&sequence, "SELECT count(*) FROM _run") > 1)
        shadow_schema(&sequence, &number);
    return sequence_end(&sequence, name, "cannot read the run", error);
}

bool merge_restore_views(sqlite3 *db, struct error *error)
{
    struct sequence sequence = {.db = db};
    if (sequence_number(&sequence, "SELECT count(*) FROM temp.sqlite_schema WHERE name = '_run'") >
        0)
        shadow_schema(&sequence, NULL);
    return sequence_end(&sequence, "the database", "cannot read the run", error);
}
