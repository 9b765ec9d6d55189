#include "analyzer/db/merge_sql.h"

#include "analyzer/db/descriptor_vfs.h"
#include "analyzer/support/memory.h"

#include <stdarg.h>
#include <string.h>

void script_fail(struct script *script, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    sqlite3_vsnprintf(sizeof cause, cause, format, arguments);
    va_end(arguments);
    if (script->failure == NULL)
        script->failure = memory_format("%s", cause);
}

void script_check(struct script *script, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE)
        return;
    const int number = result == SQLITE_IOERR ? descriptor_vfs_errno(script->db) : 0;
    const bool is_latest = result == sqlite3_errcode(script->db);
    script_fail(script, "%s",
                number != 0 ? strerror(number)
                : is_latest ? sqlite3_errmsg(script->db)
                            : sqlite3_errstr(result));
}

static sqlite3_stmt *prepare(struct script *script, const char *format, va_list arguments)
{
    sqlite3_stmt *statement = NULL;
    char *sql = sqlite3_vmprintf(format, arguments);
    if (script->failure == NULL)
        script_check(script, sql != NULL ? sqlite3_prepare_v2(script->db, sql, -1, &statement, NULL)
                                         : SQLITE_NOMEM);
    sqlite3_free(sql);
    return statement;
}

sqlite3_stmt *script_query(struct script *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *query = prepare(script, format, arguments);
    va_end(arguments);
    return query;
}

bool script_step(struct script *script, sqlite3_stmt *query)
{
    const int result = script->failure == NULL ? sqlite3_step(query) : SQLITE_DONE;
    if (result == SQLITE_ROW)
        return true;
    script_check(script, result);
    sqlite3_finalize(query);
    return false;
}

static int64_t first_number(struct script *script, sqlite3_stmt *query)
{
    if (!script_step(script, query))
        return 0;
    const int64_t number = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return number;
}

void script_run(struct script *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    first_number(script, prepare(script, format, arguments));
    va_end(arguments);
}

int64_t script_number(struct script *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int64_t number = first_number(script, prepare(script, format, arguments));
    va_end(arguments);
    return number;
}

const char *script_text(sqlite3_stmt *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text != NULL ? text : "";
}
