#include "analyzer/query/rows.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/descriptor_vfs.h"

bool rows_end(struct sequence *sequence, struct error *error)
{
    const char *path = descriptor_vfs_path(sequence->db);
    return sequence_end(sequence, path != NULL ? path : "the temporary database", "cannot be read",
                        error);
}

bool rows_each(sqlite3 *db, const char *sql, void (*take)(void *context, sqlite3_stmt *row),
               void *context, struct error *error)
{
    struct sequence sequence = {.db = db};
    sqlite3_stmt *row = sequence_query(&sequence, "%s", sql);
    while (sequence_step(&sequence, row))
        take(context, row);
    return rows_end(&sequence, error);
}

bool rows_formatted(sqlite3 *db, void (*take)(void *context, sqlite3_stmt *row), void *context,
                    struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    const bool done = rows_each(db, sql, take, context, error);
    sqlite3_free(sql);
    return done;
}

int64_t row_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? QUERY_UNKNOWN
                                                           : sqlite3_column_int64(row, column);
}

void row_take_number(void *context, sqlite3_stmt *row)
{
    *(int64_t *)context = row_number(row, 0);
}

char *row_optional_text(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NULL : row_text(row, column);
}

char *row_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return memory_copy_text(text ? text : "", text ? (size_t)sqlite3_column_bytes(row, column) : 0);
}

struct cost row_cost(sqlite3_stmt *row, int first_column)
{
    struct cost cost = cost_unknown();
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        cost.figures[figure] = row_number(row, first_column + figure);
    return cost;
}
