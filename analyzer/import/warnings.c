#include "analyzer/import/warnings.h"

#include "analyzer/db/database.h"
#include "analyzer/db/sequence.h"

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
        "  UNION SELECT run FROM _input WHERE format IN ('passtrace', 'chrome')"
        "  OR id IN (SELECT input_id FROM _process JOIN _path_time USING (upid)))";
    struct sequence sequence = {.db = db};
    sqlite3_stmt *row = sequence_row(&sequence, query, NULL, 0);
    const bool usable = row == NULL || error_set(error, "%s: no row can be read; %s",
                                                 sequence_text(row, 0), sequence_text(row, 1));
    sequence_free(&sequence);
    return usable;
}

bool warn_of_diagnostics(sqlite3 *db, const struct load_options *options, struct error *error)
{
    static const char query[] =
        "SELECT CASE WHEN place <= 3 OR total = 4 THEN line ELSE printf("
        " '%d more files with %s; the diagnostic view lists them', total - 3, kind) END"
        " FROM (SELECT kind, coalesce(path || ': ', '') || message AS line,"
        "  row_number() OVER (PARTITION BY kind ORDER BY input_id, message) AS place,"
        "  count(*) OVER (PARTITION BY kind) AS total"
        "  FROM diagnostic LEFT JOIN input ON id = input_id)"
        " WHERE place <= 4 ORDER BY kind, place";
    if (!check_some_row_was_read(db, error))
        return false;
    if (options->warn == NULL)
        return true;
    struct sequence sequence = {.db = db};
    for (sqlite3_stmt *row = sequence_row(&sequence, query, NULL, 0); row != NULL;
         row = sequence_next_row(&sequence, row))
        options->warn(options->context, sequence_text(row, 0));
    sequence_free(&sequence);
    return true;
}

bool warn_of_file(int descriptor, const char *name, const struct load_options *options,
                  struct error *error)
{
    sqlite3 *db = database_open_descriptor(descriptor, name, error);
    const bool usable = db != NULL && warn_of_diagnostics(db, options, error);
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
