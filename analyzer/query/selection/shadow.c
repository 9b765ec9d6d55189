/* Copies of tables in the selection's layer, and the tables that only help to fill them. */
#include "analyzer/query/selection/state.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/schema.h"

/* For `%z`. */
static char *column_list(const char *table, const char *prefix)
{
    const struct schema_table *known = schema_table_find(table);
    sqlite3_str *list = sqlite3_str_new(NULL);
    for (size_t index = 0; known != NULL && known->columns[index].name != NULL; index++)
        sqlite3_str_appendf(list, "%s%s%s", index > 0 ? ", " : "", prefix,
                            known->columns[index].name);
    return sqlite3_str_finish(list);
}

void shadow_table(struct selecting *selecting, const char *table, const char *rows)
{
    struct sequence *sql = &selecting->sql;
    sequence_run(sql, "CREATE TEMP VIEW _whole%s AS SELECT * FROM %z", table,
                 layer_below(sql, LAYER_SELECTION, table));
    layer_replace(sql, LAYER_SELECTION, table);
    if (rows != NO_ROWS)
        sequence_run(sql, "INSERT INTO %z SELECT %z FROM _whole%s r %s",
                     layer_own(LAYER_SELECTION, table), column_list(table, "r."), table, rows);
}

/* SQLite drops no table while a query runs, so each is looked up anew. */
void shadow_drop_helpers(struct sequence *sql)
{
    for (;;) {
        sqlite3_stmt *row = sequence_query(
            sql, "SELECT printf('DROP %%s temp.%%s', type, name) FROM sqlite_temp_schema"
                 " WHERE type != 'index' AND (name GLOB '_chosen_*' OR name GLOB '_whole_*')");
        if (!sequence_step(sql, row))
            return;
        char *drop = memory_format("%s", sequence_text(row, 0));
        sqlite3_finalize(row);
        sequence_run(sql, "%s", drop);
        free(drop);
    }
}
