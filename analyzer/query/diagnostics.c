#include "analyzer/query/diagnostics.h"

#include "analyzer/query/rows.h"

static void take_diagnostic(void *context, sqlite3_stmt *row)
{
    diagnostic_list *diagnostics = context;
    const struct diagnostic diagnostic = {
        .kind = row_text(row, 0),
        .file_count = row_number(row, 1),
        .path = row_optional_text(row, 2),
        .message = row_text(row, 3),
    };
    ARRAY_PUSH(diagnostics, diagnostic);
}

bool diagnostics_load(sqlite3 *db, diagnostic_list *diagnostics, struct error *error)
{
    *diagnostics = (diagnostic_list){0};
    /* With max(), SQLite takes the bare columns from the row that holds the maximum. */
    if (rows_each(db,
                  "SELECT kind, count(*), path, message, max(count)"
                  " FROM diagnostic LEFT JOIN input ON input.id = input_id"
                  " WHERE kind NOT IN ('skipped_files', 'duplicate_recording')"
                  " GROUP BY kind ORDER BY kind",
                  take_diagnostic, diagnostics, error))
        return true;
    diagnostics_free(diagnostics);
    return false;
}

void diagnostics_free(diagnostic_list *diagnostics)
{
    for (size_t i = 0; i < diagnostics->count; i++) {
        free(diagnostics->items[i].kind);
        free(diagnostics->items[i].path);
        free(diagnostics->items[i].message);
    }
    ARRAY_FREE(diagnostics);
}
