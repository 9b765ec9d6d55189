/* A name in `temp` hides the same in `main`, but not from the views there. So tables and views are
 * all made again in `temp`, where the tables hold one run. */
#include "analyzer/db/merge.h"

#include "analyzer/db/merge_rules.h"
#include "analyzer/db/merge_sql.h"
#include "analyzer/db/schema.h"

#include <stdlib.h>
#include <string.h>

/* likely(): the planner should prefer a query's own bounds on the column. */
static void hide_other_runs(struct script *script, const struct table_rule *table, bool has_rowid,
                            long long run)
{
    static const char end[] =
        "SELECT id FROM main._run_end WHERE space = %d AND run <= %lld ORDER BY run DESC";
    const struct column_rule *first = &table->columns[0];
    const int size = (int)strcspn(first->columns, " ");
    script_run(script,
               "CREATE TEMP VIEW %s AS SELECT *%s FROM main.%s"
               " WHERE likely(%.*s > %lld) AND likely(%.*s <= %lld)",
               table->name, has_rowid ? ", rowid AS rowid" : "", table->name, size, first->columns,
               (long long)script_number(script, end, first->space, run - 1), size, first->columns,
               (long long)script_number(script, end, first->space, run));
}

static void copy_roll_up(struct script *script, const char *table, long long run)
{
    sqlite3_str *columns = sqlite3_str_new(NULL);
    sqlite3_stmt *row = script_query(script, "PRAGMA temp.table_info(%s)", table);
    for (const char *comma = ""; script_step(script, row); comma = ", ")
        sqlite3_str_appendf(columns, "%s%s", comma, script_text(row, 1));
    script_run(script,
               "INSERT INTO temp.%s SELECT %z FROM main._run%s WHERE run = %lld ORDER BY rowid",
               table, sqlite3_str_finish(columns), table, run);
}

/* `row` is from sqlite_schema: the type, the table's name, and the statement after CREATE. */
static void shadow(struct script *script, sqlite3_stmt *row, long long run)
{
    const char *type = script_text(row, 0);
    const struct table_rule *table = table_rule_find(script_text(row, 1));
    const bool is_table = strcmp(type, "table") == 0;
    if (strcmp(type, "view") == 0) {
        script_run(script, "CREATE TEMP %s", script_text(row, 2));
    } else if (table != NULL && table->role == ROLL_UP) {
        script_run(script, "CREATE %s %s", is_table ? "TEMP" : "", script_text(row, 2));
        if (is_table)
            copy_roll_up(script, table->name, run);
    } else if (table != NULL && table->role == ROWS_OF_A_RUN && is_table) {
        hide_other_runs(script, table, strstr(script_text(row, 2), "WITHOUT ROWID") == NULL, run);
    }
}

/* SQLite trusts what is in `temp`, so the statements come from our schema, not from the file's. */
static void shadow_schema(struct script *script, long long run)
{
    struct script ours = {0};
    script_check(&ours, sqlite3_open(":memory:", &ours.db));
    if (ours.failure == NULL)
        script_check(&ours, schema_create(ours.db));
    sqlite3_stmt *row =
        script_query(&ours, "SELECT type, tbl_name, substr(sql, length('CREATE ') + 1)"
                            " FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid");
    while (script_step(&ours, row))
        shadow(script, row, run);
    if (ours.failure != NULL)
        script_fail(script, "%s", ours.failure);
    sqlite3_close(ours.db);
    free(ours.failure);
}

bool merge_show_run(sqlite3 *db, int64_t number, const char *name, struct error *error)
{
    struct script script = {.db = db};
    if (script_number(&script, "SELECT count(*) FROM _run") > 1)
        shadow_schema(&script, number);
    const bool shown = script.failure == NULL || error_set(error, "%s: cannot read run %lld: %s",
                                                           name, (long long)number, script.failure);
    free(script.failure);
    return shown;
}
