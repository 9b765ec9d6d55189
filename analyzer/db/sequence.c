#include "analyzer/db/sequence.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/descriptor_vfs.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void sequence_fail(struct sequence *sequence, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    sqlite3_vsnprintf(sizeof cause, cause, format, arguments);
    va_end(arguments);
    if (sequence->failure == NULL)
        sequence->failure = memory_format("%s", cause);
}

void sequence_check(struct sequence *sequence, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || sequence->failure != NULL)
        return;
    sequence->result = result;
    const int number = result == SQLITE_IOERR ? descriptor_vfs_errno(sequence->db) : 0;
    const bool is_latest = result == sqlite3_errcode(sequence->db);
    sequence_fail(sequence, "%s",
                  number != 0 ? strerror(number)
                  : is_latest ? sqlite3_errmsg(sequence->db)
                              : sqlite3_errstr(result));
}

static sqlite3_stmt *prepare(struct sequence *sequence, const char *format, va_list arguments)
{
    sqlite3_stmt *statement = NULL;
    char *sql = sqlite3_vmprintf(format, arguments);
    if (sequence->failure == NULL)
        sequence_check(sequence, sql != NULL
                                     ? sqlite3_prepare_v2(sequence->db, sql, -1, &statement, NULL)
                                     : SQLITE_NOMEM);
    sqlite3_free(sql);
    return statement;
}

sqlite3_stmt *sequence_query(struct sequence *sequence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sqlite3_stmt *query = prepare(sequence, format, arguments);
    va_end(arguments);
    return query;
}

bool sequence_step(struct sequence *sequence, sqlite3_stmt *query)
{
    const int result = sequence->failure == NULL ? sqlite3_step(query) : SQLITE_DONE;
    if (result == SQLITE_ROW)
        return true;
    sequence_check(sequence, result);
    sqlite3_finalize(query);
    return false;
}

static int64_t first_number(struct sequence *sequence, sqlite3_stmt *query)
{
    if (!sequence_step(sequence, query))
        return 0;
    const int64_t number = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return number;
}

void sequence_run(struct sequence *sequence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    first_number(sequence, prepare(sequence, format, arguments));
    va_end(arguments);
}

int64_t sequence_number(struct sequence *sequence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int64_t number = first_number(sequence, prepare(sequence, format, arguments));
    va_end(arguments);
    return number;
}

const char *sequence_text(sqlite3_stmt *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text != NULL ? text : "";
}

bool sequence_end(struct sequence *sequence, const char *name, const char *what,
                  struct error *error)
{
    if (sequence->failure == NULL)
        return true;
    error_set(error, "%s: %s: %s", name, what, sequence->failure);
    free(sequence->failure);
    return false;
}
