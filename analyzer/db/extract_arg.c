#include "analyzer/db/extract_arg.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    SET,
    KEY,
    ARGUMENTS,
};

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

/* SQLite keeps the look-up for as long as the calling query runs with a constant key. */
static void extract_arg(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    static const char query[] = "SELECT coalesce(int_value, real_value, string_value) FROM args"
                                " WHERE arg_set_id = ? AND key = ?";
    (void)count;
    sqlite3 *db = sqlite3_context_db_handle(context);
    sqlite3_stmt *lookup = sqlite3_get_auxdata(context, KEY);
    const bool is_new = lookup == NULL;
    if (is_new && sqlite3_prepare_v2(db, query, -1, &lookup, NULL) != SQLITE_OK) {
        sqlite3_result_error(context, sqlite3_errmsg(db), -1);
        return;
    }
    sqlite3_bind_value(lookup, 1, arguments[SET]);
    sqlite3_bind_value(lookup, 2, arguments[KEY]);
    if (sqlite3_step(lookup) == SQLITE_ROW)
        sqlite3_result_value(context, sqlite3_column_value(lookup, 0));
    const int result = sqlite3_reset(lookup);
    if (result != SQLITE_OK)
        sqlite3_result_error_code(context, result);
    if (is_new)
        sqlite3_set_auxdata(context, KEY, lookup, finalize);
}

/* Direct calls only: a stranger's `args` view could otherwise call it without end. */
int extract_arg_register(sqlite3 *db)
{
    return sqlite3_create_function(db, "extract_arg", ARGUMENTS, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                   NULL, extract_arg, NULL, NULL);
}
