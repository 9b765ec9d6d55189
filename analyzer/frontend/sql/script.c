#include "analyzer/frontend/sql/script.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/db/database.h"
#include "analyzer/db/sequence.h"
#include "analyzer/frontend/command.h"
#include "analyzer/frontend/sql/commands.h"

#include <stdlib.h>
#include <string.h>

enum {
    EXCERPT_BEFORE = 40, /* bytes of the line that an error shows before its place */
    EXCERPT_WIDTH = 76,
};

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void say_error(const struct script *script, const char *place, const char *cause)
{
    size_t line = 1;
    size_t column = 1;
    const char *from = script->text;
    for (const char *at = script->text; at < place; at++) {
        column += !continues_character(*at);
        if (*at == '\n') {
            line++;
            column = 1;
            from = at + 1;
        }
    }
    command_say("%s, line %zu, column %zu: %s", script->name, line, column, cause);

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
    struct sequence sequence = {.db = db};
    sqlite3_stmt *row = sequence_query(
        &sequence, "SELECT group_concat(name, ', ') FROM (" SQL_VIEW_NAMES " ORDER BY name)");
    while (sequence_step(&sequence, row))
        command_say("the views are %s", sequence_text(row, 0));
    sequence_free(&sequence);
}

const char *skip_blanks_and_comments(const char *sql)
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

static void say_failure(struct sql_session *session, const struct script *script,
                        const char *statement)
{
    session_flush(session);
    if (session->interrupted)
        return;
    const int offset = database_error_offset(session->db, statement);
    const char *message = session_failure(session);
    const bool unknown_table = strstr(message, "no such table") == message;
    const bool has_place = offset >= 0 && (size_t)offset <= strlen(statement);
    say_error(script, has_place ? statement + offset : statement, message);
    if (unknown_table)
        say_views(session->db);
}

/* This and run_line() return where the script goes on, or NULL after an error. */
static const char *run_statement(struct sql_session *session, const struct script *script,
                                 const char *start)
{
    sqlite3_stmt *statement = NULL;
    const char *rest = NULL;
    const bool prepared =
        sqlite3_prepare_v2(session->db, start, -1, &statement, &rest) == SQLITE_OK;
    if (statement && sqlite3_bind_parameter_count(statement) > 0) {
        session_flush(session);
        say_error(script, start, "the statement has a parameter; write its value in its place");
        rest = NULL;
    } else if (!prepared || (statement && !session_print(session, statement, false))) {
        say_failure(session, script, start);
        rest = NULL;
    }
    sqlite3_finalize(statement);
    return rest;
}

static const char *run_line(struct sql_session *session, const struct script *script,
                            const char *start)
{
    const size_t size = strcspn(start, "\n");
    char *line = memory_copy_text(start, size);
    struct error error;
    const bool done = sql_command_run(session, line, &error);
    free(line);
    if (done)
        return start + size;
    session_flush(session);
    if (!session->interrupted)
        say_error(script, start, error.message);
    return NULL;
}

bool script_run(struct sql_session *session, const struct script *script)
{
    const char *rest = script->text;
    while (rest && *(rest = skip_blanks_and_comments(rest)) && !session->quit &&
           !session->interrupted && !ferror(stdout)) {
        /* SQLite would skip an empty statement and take a command after it for SQL. */
        if (*rest == ';')
            rest++;
        else if (sql_command_begins(rest))
            rest = run_line(session, script, rest);
        else
            rest = run_statement(session, script, rest);
    }
    session_flush(session);
    return rest != NULL;
}
