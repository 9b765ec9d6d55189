#include "analyzer/db/sequence.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/descriptor_vfs.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct kept_statement {
    const char *sql;
    sqlite3_stmt *prepared;
};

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

sqlite3_stmt *sequence_next_row(struct sequence *sequence, sqlite3_stmt *row)
{
    const int result = sequence->failure == NULL ? sqlite3_step(row) : SQLITE_DONE;
    if (result == SQLITE_ROW)
        return row;
    sequence_check(sequence, result);
    return NULL;
}

bool sequence_step(struct sequence *sequence, sqlite3_stmt *query)
{
    if (sequence_next_row(sequence, query) != NULL)
        return true;
    sqlite3_finalize(query);
    return false;
}

static sqlite3_stmt *kept_statement(struct sequence *sequence, const char *sql)
{
    for (size_t index = 0; index < sequence->kept.count; index++)
        if (sequence->kept.items[index].sql == sql)
            return sequence->kept.items[index].prepared;
    sqlite3_stmt *prepared = sequence_query(sequence, "%s", sql);
    if (prepared != NULL)
        ARRAY_PUSH(&sequence->kept, (struct kept_statement){sql, prepared});
    return prepared;
}

sqlite3_stmt *sequence_row(struct sequence *sequence, const char *sql, const int64_t *values,
                           size_t count)
{
    sqlite3_stmt *row = kept_statement(sequence, sql);
    if (row == NULL)
        return NULL;
    sqlite3_reset(row);
    for (size_t index = 0; index < count; index++)
        sqlite3_bind_int64(row, (int)index + 1, values[index]);
    return sequence_next_row(sequence, row);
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

void sequence_reset(struct sequence *sequence)
{
    for (size_t index = 0; index < sequence->kept.count; index++)
        sqlite3_reset(sequence->kept.items[index].prepared);
    free(sequence->failure);
    sequence->failure = NULL;
    sequence->result = SQLITE_OK;
}

void sequence_free(struct sequence *sequence)
{
    for (size_t index = 0; index < sequence->kept.count; index++)
        sqlite3_finalize(sequence->kept.items[index].prepared);
    ARRAY_FREE(&sequence->kept);
    free(sequence->failure);
    *sequence = (struct sequence){.db = sequence->db};
}

bool sequence_end(struct sequence *sequence, const char *name, const char *what,
                  struct error *error)
{
    const bool succeeded =
        sequence->failure == NULL || error_set(error, "%s: %s: %s", name, what, sequence->failure);
    sequence_free(sequence);
    return succeeded;
}
