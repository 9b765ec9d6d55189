#include "analyzer/query/spans/counter_table.h"

#include "analyzer/query/rows.h"

#define CELLS(group, weight)                                                                       \
    "WITH cell AS (SELECT *, CASE kind WHEN 'peak' THEN max(value) OVER whole"                     \
    " ELSE CAST(total(value) OVER whole AS INT) END AS overall"                                    \
    " FROM span_counter WINDOW whole AS (PARTITION BY counter, kind))"                             \
    " SELECT counter, span_name, kind = 'peak', value, overall,"                                   \
    " row_number() OVER (PARTITION BY " group " ORDER BY value DESC, counter, span_name) AS place" \
    " FROM cell ORDER BY " weight " DESC, " group ", place"

static const char by_counter[] = CELLS("counter, kind", "overall");
static const char by_name[] =
    CELLS("span_name", "total(CASE kind WHEN 'sum' THEN value END) OVER (PARTITION BY span_name)");

static void take_cell(void *context, sqlite3_stmt *row)
{
    struct counter_table *table = context;
    ARRAY_PUSH(&table->cells, (struct counter_cell){row_text(row, 0), row_optional_text(row, 1),
                                                    row_number(row, 2) > 0, row_number(row, 3),
                                                    row_number(row, 4), row_number(row, 5) == 1});
}

static void take_calls(void *context, sqlite3_stmt *row)
{
    struct counter_table *table = context;
    for (int kind = 0; kind < CALL_KINDS; kind++)
        table->calls[kind] = sqlite3_column_int64(row, kind);
    table->total_calls = sqlite3_column_int64(row, CALL_KINDS);
}

bool counter_table_load(sqlite3 *db, bool by_span, struct counter_table *table, struct error *error)
{
    *table = (struct counter_table){0};
    return rows_each(db, by_span ? by_name : by_counter, take_cell, table, error) &&
           rows_each(db,
                     "SELECT direct_calls, exact_calls, under_applications, over_applications,"
                     " builtin_calls, total_calls FROM closure_stats WHERE span_name IS NULL",
                     take_calls, table, error);
}

void counter_table_free(struct counter_table *table)
{
    for (size_t i = 0; i < table->cells.count; i++) {
        free(table->cells.items[i].counter);
        free(table->cells.items[i].span_name);
    }
    ARRAY_FREE(&table->cells);
}
