#include "analyzer/cli/commands.h"
#include "analyzer/cli/output.h"
#include "analyzer/command/inputs.h"
#include "analyzer/sql/functions.h"
#include "analyzer/support/memory.h"
#include "analyzer/text/safe.h"

#include <string.h>

enum {
    EXCERPT_BEFORE = 40, /* bytes of the line that an error shows before its place */
    EXCERPT_WIDTH = 76,
};

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void say_error(const char *query, const char *place, const char *cause)
{
    size_t line = 1;
    size_t column = 1;
    const char *from = query;
    for (const char *at = query; at < place; at++) {
        column += !continues_character(*at);
        if (*at == '\n') {
            line++;
            column = 1;
            from = at + 1;
        }
    }
    command_say("query, line %zu, column %zu: %s", line, column, cause);

    while (place - from > EXCERPT_BEFORE || (from < place && continues_character(*from)))
        from++;
    char *excerpt = memory_copy_text(from, strcspn(from, "\r\n"));
    for (char *tab = excerpt; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    const size_t before = strnlen(excerpt, (size_t)(place - from));
    fputs("  ", stderr);
    text_print_fit(stderr, excerpt, EXCERPT_WIDTH);
    fprintf(stderr, "\n  %*s^\n", (int)text_bytes_width(excerpt, before), "");
    free(excerpt);
}

static void say_views(sqlite3 *db)
{
    sqlite3_stmt *views;
    if (sqlite3_prepare_v2(db,
                           "SELECT group_concat(name, ', ') FROM"
                           " (SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY name)",
                           -1, &views, NULL) == SQLITE_OK &&
        sqlite3_step(views) == SQLITE_ROW && sqlite3_column_text(views, 0))
        command_say("the views are %s", (const char *)sqlite3_column_text(views, 0));
    sqlite3_finalize(views);
}

static const char *skip_blanks_and_comments(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n\f");
        const char *end = strncmp(sql, "/*", 2) == 0 ? strstr(sql + 2, "*/") : NULL;
        if (end)
            sql = end + 2;
        else if (strncmp(sql, "--", 2) == 0)
            sql = strchrnul(sql, '\n');
        else
            return sql;
    }
}

static void say_failure(sqlite3 *db, const char *query, const char *statement)
{
    const int code = sqlite3_errcode(db);
    const int offset = sqlite3_error_offset(db);
    const char *message = sqlite3_errmsg(db);
    const bool unknown_table = strstr(message, "no such table") == message;
    const bool has_place = offset >= 0 && (size_t)offset <= strlen(statement);
    say_error(query, has_place ? statement + offset : statement,
              code == SQLITE_AUTH || code == SQLITE_READONLY
                  ? "queries only read; to change or attach a database, use sqlite3"
                  : message);
    if (unknown_table)
        say_views(db);
}

/* ATTACH and VACUUM INTO would create files, even from a read-only connection. */
static int refuse_attach(void *context, int action, const char *first, const char *second,
                         const char *database, const char *view)
{
    (void)context, (void)first, (void)second, (void)database, (void)view;
    return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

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

static bool print_rows(struct table *table, sqlite3_stmt *statement)
{
    int result = sqlite3_step(statement);
    const int column_count = sqlite3_column_count(statement);
    if (column_count > 0 && (result == SQLITE_ROW || result == SQLITE_DONE))
        begin_rows(table, statement, column_count);
    for (; result == SQLITE_ROW && !ferror(stdout); result = sqlite3_step(statement))
        for (int column = 0; column < column_count; column++)
            print_cell(table, statement, column);
    return result == SQLITE_DONE || result == SQLITE_ROW;
}

static int run_query(sqlite3 *db, const char *query, enum table_format format)
{
    struct table *table = NULL;
    sqlite3_stmt *statement = NULL;
    const char *start = query;
    bool failed = false;
    bool unbound = false;
    for (const char *rest = query; *rest && !failed && !unbound && !ferror(stdout);) {
        sqlite3_finalize(statement);
        start = skip_blanks_and_comments(rest);
        failed = sqlite3_prepare_v2(db, start, -1, &statement, &rest) != SQLITE_OK;
        unbound = statement && sqlite3_bind_parameter_count(statement) > 0;
        if (!statement || unbound)
            continue;
        if (!table)
            table = table_begin(stdout, format, NULL, 0);
        failed = !print_rows(table, statement);
    }
    if (table)
        table_end(table);
    if (failed)
        say_failure(db, query, start);
    else if (unbound)
        say_error(query, start, "the statement has a parameter; write its value in its place");
    else if (!table)
        command_say("the query holds no statement");
    sqlite3_finalize(statement);
    return failed || unbound || !table ? EXIT_UNUSABLE : EXIT_DONE;
}

int command_sql(int argc, char **argv)
{
    int format = TABLE_ALIGNED;
    const struct command_option options[] = {format_option(&format), INPUT_OPTIONS, {0}};
    const struct command_syntax syntax = {
        .name = "sql",
        .operands = "INPUT QUERY",
        .description =
            "Runs a query in SQLite's dialect, without changing the input. It may hold several "
            "statements and comments. The main views are span, summary, call_tree, thread, "
            "process, "
            "input and diagnostic.\n\n" INPUT_HELP "\n\nExample:\n"
            "passtrace sql trace 'SELECT name, dur FROM span ORDER BY dur DESC LIMIT 5'",
        .options = options,
        .missing = "sql needs an input and a query",
    };
    const struct operands operands = command_parse(&syntax, argc, argv);
    if (operands.count == 1)
        return command_usage_error(&syntax, "%s", syntax.missing);
    if (operands.count > 2)
        return command_usage_error(&syntax,
                                   "sql takes one input and one query: quote the query, and name a "
                                   "directory for several traces");
    sqlite3 *db = inputs_open((struct operands){operands.words, 1}, NEED_SPANS);
    if (!db)
        return EXIT_UNUSABLE;
    sqlite3_set_authorizer(db, refuse_attach, NULL);
    struct error error;
    const int status = sql_functions_register(db, &error)
                           ? run_query(db, operands.words[1], (enum table_format)format)
                           : command_fail(&error);
    sqlite3_close(db);
    return status;
}
