#include "analyzer/import/warnings.h"

#include "analyzer/db/database.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void load_warn(const struct load_options *options, const char *format, ...)
{
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int size = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (size < 0)
        return;
    if (options->warn != NULL)
        options->warn(options->context, line);
    free(line);
}

/* A trace may well be empty, but a text profile is there only for its rows. */
static bool check_some_row_was_read(sqlite3 *db, struct error *error)
{
    static const char query[] =
        "SELECT path, message FROM _diagnostic JOIN _input i ON i.id = input_id"
        " WHERE kind = 'bad_row' AND run NOT IN (SELECT run FROM run_summary"
        "  UNION SELECT run FROM _input WHERE format IN ('passtrace', 'chrome'))";
    sqlite3_stmt *row = NULL;
    const bool usable = sqlite3_prepare_v2(db, query, -1, &row, NULL) != SQLITE_OK ||
                        sqlite3_step(row) != SQLITE_ROW ||
                        error_set(error, "%s: no row can be read; %s", sqlite3_column_text(row, 0),
                                  sqlite3_column_text(row, 1));
    sqlite3_finalize(row);
    return usable;
}

bool warn_of_diagnostics(sqlite3 *db, int64_t known, const struct load_options *options,
                         struct error *error)
{
    static const char query[] =
        "SELECT CASE WHEN place <= 3 OR total = 4 THEN line ELSE printf("
        " '%d more files with %s; the diagnostic view lists them', total - 3, kind) END"
        " FROM (SELECT kind, coalesce(path || ': ', '') || message AS line,"
        "  row_number() OVER (PARTITION BY kind ORDER BY input_id, message) AS place,"
        "  count(*) OVER (PARTITION BY kind) AS total"
        "  FROM (SELECT * FROM diagnostic LIMIT -1 OFFSET ?) LEFT JOIN input ON id = input_id)"
        " WHERE place <= 4 ORDER BY kind, place";
    if (!check_some_row_was_read(db, error))
        return false;
    sqlite3_stmt *statement = NULL;
    if (options->warn == NULL || sqlite3_prepare_v2(db, query, -1, &statement, NULL) != SQLITE_OK)
        return true;
    sqlite3_bind_int64(statement, 1, known);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        const char *line = (const char *)sqlite3_column_text(statement, 0);
        if (line != NULL)
            options->warn(options->context, line);
    }
    sqlite3_finalize(statement);
    return true;
}

bool warn_of_draft(const struct draft *draft, int64_t known, const struct load_options *options,
                   struct error *error)
{
    sqlite3 *db = database_open_descriptor(draft->descriptor, draft->target, error);
    const bool usable = db != NULL && warn_of_diagnostics(db, known, options, error);
    sqlite3_close(db);
    return usable;
}

void occupy_standard_descriptors(void)
{
    int descriptor = 0;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO)
        descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        close(descriptor);
}
