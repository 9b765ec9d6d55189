/* What a file lacks is found by comparing it with tables.sql. Only a value that has moved, has
 * changed its meaning or follows from others needs a row here. */
#include "analyzer/db/migration.h"

#include "analyzer/base/array.h"
#include "analyzer/base/text/brackets.h"
#include "analyzer/db/layers.h"
#include "analyzer/db/schema.h"

#include <stdlib.h>
#include <string.h>

struct change {
    int version; /* the first that does not need it */
    const char *table;
    const char *rows;              /* a condition */
    const struct sql_pair *values; /* by column; each sees the row as it was */
};

/* Oldest first. */
static const struct change changes[] = {
    /* Minus the id of a span's arguments stood in the place of its count of allocations. */
    {2, "_span", "alloc_count < 0",
     (const struct sql_pair[]){{"arg_set", "alloc_count"}, {"alloc_count", "NULL"}, {0}}},
};

/* Columns that follow from their rows, so that a file without them need not have NULL there. */
static const struct {
    const char *table;
    const char *column;
    const char *value;
} derived[] = {
    {"_detail", "family", "_without_arguments(text)"},
};

static const char *value_if_lacking(const char *table, const char *column)
{
    for (size_t index = 0; index < COUNT_OF(derived); index++)
        if (strcmp(derived[index].table, table) == 0 && strcmp(derived[index].column, column) == 0)
            return derived[index].value;
    return NULL;
}

static void give_without_arguments(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    sqlite3_result_text(call, text != NULL ? without_arguments(text) : NULL, -1, free);
}

static void add_functions(struct sequence *sequence)
{
    if (sequence->failure == NULL)
        sequence_check(
            sequence, sqlite3_create_function(sequence->db, "_without_arguments", 1,
                                              SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                              NULL, give_without_arguments, NULL, NULL));
}

/* With no column, whether the file has the table. */
static bool file_has(const struct sequence *sequence, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(sequence->db, "main", table, column, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

static bool is_due(const struct change *change, const struct schema_table *table, int64_t version)
{
    return version < change->version && strcmp(change->table, table->name) == 0;
}

static bool is_current(const struct sequence *sequence, const struct schema_table *table,
                       int64_t version)
{
    for (size_t index = 0; index < COUNT_OF(changes); index++)
        if (is_due(&changes[index], table, version))
            return false;
    for (const struct sql_pair *column = table->columns; column->name != NULL; column++)
        if (!file_has(sequence, table->name, column->name))
            return false;
    return true;
}

/* A SELECT of today's columns: from the file, or from `before` with a change. Frees `before`. */
static char *select_columns(const struct sequence *sequence, const struct schema_table *table,
                            const struct change *change, char *before)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (const struct sql_pair *column = table->columns; column->name != NULL; column++) {
        const char *name = column->name;
        const char *value = change != NULL ? sql_pair_find(change->values, name) : NULL;
        sqlite3_str_appendall(sql, column == table->columns ? "SELECT " : ", ");
        const char *lacking =
            file_has(sequence, table->name, NULL) ? value_if_lacking(table->name, name) : NULL;
        if (value != NULL)
            sqlite3_str_appendf(sql, "CAST(CASE WHEN %s THEN %s ELSE %s END AS %s) AS ",
                                change->rows, value, name, column->text);
        else if (change == NULL && !file_has(sequence, table->name, name))
            sqlite3_str_appendf(sql, "%s AS ", lacking != NULL ? lacking : "NULL");
        sqlite3_str_appendall(sql, name);
    }
    if (file_has(sequence, table->name, "rowid"))
        sqlite3_str_appendall(sql, ", rowid AS rowid");
    if (change != NULL)
        sqlite3_str_appendf(sql, " FROM (%z)", before);
    else if (file_has(sequence, table->name, NULL))
        sqlite3_str_appendf(sql, " FROM main.%s", table->name);
    else
        sqlite3_str_appendall(sql, ", NULL AS rowid WHERE 0");
    return sqlite3_str_finish(sql);
}

static char *select_table(const struct sequence *sequence, const struct schema_table *table,
                          int64_t version)
{
    char *select = select_columns(sequence, table, NULL, NULL);
    for (size_t index = 0; index < COUNT_OF(changes); index++)
        if (is_due(&changes[index], table, version) && file_has(sequence, table->name, NULL))
            select = select_columns(sequence, table, &changes[index], select);
    return select;
}

void migration_show(struct sequence *sequence)
{
    const int64_t version = schema_file_version(sequence);
    add_functions(sequence);
    ARRAY(struct sql_pair) selects = {0};
    for (const struct schema_table *table = schema_tables; table->name != NULL; table++)
        if (!is_current(sequence, table, version))
            ARRAY_PUSH(&selects,
                       (struct sql_pair){table->name, select_table(sequence, table, version)});
    if (selects.count > 0 || !schema_file_has_views(sequence))
        layer_lay_first(sequence, selects.items, selects.count);
    for (size_t index = 0; index < selects.count; index++)
        sqlite3_free((char *)selects.items[index].text);
    ARRAY_FREE(&selects);
}

void migration_add_columns(struct sequence *sequence, const char *name, const char *table)
{
    const struct sql_pair *column = schema_table_find(table)->columns;
    for (; column->name != NULL; column++) {
        if (file_has(sequence, name, column->name))
            continue;
        sequence_run(sequence, "ALTER TABLE main.%s ADD COLUMN %s %s", name, column->name,
                     column->text);
        const char *value = value_if_lacking(name, column->name);
        if (value != NULL)
            sequence_run(sequence, "UPDATE OR FAIL main.%s SET %s = %s", name, column->name, value);
    }
}

static void apply_change(struct sequence *sequence, const struct change *change)
{
    sqlite3_str *values = sqlite3_str_new(NULL);
    for (const struct sql_pair *value = change->values; value->name != NULL; value++)
        sqlite3_str_appendf(values, "%s%s = %s", value == change->values ? "" : ", ", value->name,
                            value->text);
    sequence_run(sequence, "UPDATE OR FAIL main.%s SET %z WHERE %s", change->table,
                 sqlite3_str_finish(values), change->rows);
}

void migration_apply(struct sequence *sequence)
{
    const int64_t version = schema_file_version(sequence);
    add_functions(sequence);
    for (const struct schema_table *table = schema_tables; table->name != NULL; table++) {
        if (file_has(sequence, table->name, NULL))
            migration_add_columns(sequence, table->name, table->name);
        schema_add_table(sequence, table, "main", "");
        for (size_t index = 0; index < COUNT_OF(changes); index++)
            if (is_due(&changes[index], table, version))
                apply_change(sequence, &changes[index]);
    }
}
