#include "analyzer/frontend/sql/session.h"

#include "analyzer/base/array.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/command.h"
#include "analyzer/sql/named.h"

#include <time.h>

static void begin_rows(struct table *table, sqlite3_stmt *statement, int column_count)
{
    ARRAY(const char *) columns = {0};
    for (int i = 0; i < column_count; i++)
        ARRAY_PUSH(&columns, sqlite3_column_name(statement, i));
    table_restart(table, columns.items, columns.count);
    ARRAY_FREE(&columns);
}

static void print_cell(struct table *table, sqlite3_stmt *row, int column)
{
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER:
        table_integer(table, sqlite3_column_int64(row, column));
        break;
    case SQLITE_FLOAT:
        table_real(table, sqlite3_column_double(row, column));
        break;
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_column_text(row, column);
        table_bytes(table, text, (size_t)sqlite3_column_bytes(row, column));
        break;
    }
    case SQLITE_BLOB: {
        const void *bytes = sqlite3_column_blob(row, column);
        table_blob(table, bytes, (size_t)sqlite3_column_bytes(row, column));
        break;
    }
    default:
        table_null(table);
    }
}

static void print_readable_cell(struct table *table, sqlite3_stmt *row, int column)
{
    const enum figure_unit unit = named_column_unit(sqlite3_column_name(row, column));
    if (unit != UNIT_COUNT && sqlite3_column_type(row, column) == SQLITE_INTEGER)
        table_readable(table, readable_in(unit, sqlite3_column_int64(row, column)).text);
    else
        print_cell(table, row, column);
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

bool session_print(struct sql_session *session, sqlite3_stmt *statement, bool readable)
{
    const int64_t start = now();
    session->has_run = true;
    if (!session->table)
        session->table = table_begin(stdout, session->format, NULL, 0);
    void (*const print)(struct table *, sqlite3_stmt *, int) =
        readable && table_is_for_people(session->format) ? print_readable_cell : print_cell;

    int result = sqlite3_step(statement);
    const int column_count = sqlite3_column_count(statement);
    if (column_count > 0 && (result == SQLITE_ROW || result == SQLITE_DONE))
        begin_rows(session->table, statement, column_count);
    int64_t rows = 0;
    for (; result == SQLITE_ROW && !ferror(stdout); result = sqlite3_step(statement), rows++)
        for (int column = 0; column < column_count; column++)
            print(session->table, statement, column);

    if (session->timer && result == SQLITE_DONE) {
        /* JSON keeps its one array. */
        if (session->format != TABLE_JSON || session->is_shell)
            session_flush(session);
        fprintf(stderr, "%s row%s in %s\n", readable_exact(rows).text, plural(rows),
                readable_duration(now() - start).text);
    }
    return result == SQLITE_DONE || result == SQLITE_ROW;
}

void session_flush(struct sql_session *session)
{
    if (session->table)
        table_end(session->table);
    session->table = NULL;
    command_flush();
}

const char *session_failure(const struct sql_session *session)
{
    const int code = sqlite3_errcode(session->db);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY)
        return "queries only read; to change or attach a database, use sqlite3";
    return sqlite3_errmsg(session->db);
}
