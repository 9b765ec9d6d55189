#include "tui/views/sql/query.h"

#include <string.h>

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/db/database.h"
#include "analyzer/db/sequence.h"
#include "analyzer/frontend/sql/script.h"
#include "analyzer/sql/functions.h"
#include "analyzer/sql/named.h"
#include "tui/terminal/draw.h"

#define BLANKS " \t\r\n"

/* Without its quotes if it is a SQL string, as in the shell. To be freed; NULL if it is empty. */
static char *span_name_in(const char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size > 0 && strchr(BLANKS ";", text[size - 1]) != NULL)
        size--;
    if (size == 0)
        return NULL;
    const bool quoted = size > 1 && text[0] == '\'' && text[size - 1] == '\'';
    char *name = memory_zeroed(size + 1, 1);
    for (size_t from = quoted, to = 0; from + quoted < size; from++) {
        name[to++] = text[from];
        from += quoted && text[from] == '\'';
    }
    return name;
}

static const struct named_query *find_named(const char *typed, char **span_name)
{
    typed += strspn(typed, BLANKS);
    char *word = memory_copy_text(typed, strcspn(typed, BLANKS ";"));
    const struct named_query *named = named_query_find(word);
    *span_name = named != NULL ? span_name_in(typed + strlen(word)) : NULL;
    free(word);
    return named;
}

char *query_expand(const char *typed)
{
    char *span_name = NULL;
    const struct named_query *named = find_named(typed, &span_name);
    if (named == NULL)
        return memory_format("%s", typed);
    struct writing writing;
    FILE *out = writing_begin(&writing);
    char *value = sqlite3_mprintf("%Q", span_name);
    for (const char *at = skip_blanks_and_comments(named->text); *at != '\0';) {
        const char *next = skip_blanks_and_comments(at);
        if (next > at) {
            fputs(*next != '\0' ? " " : "", out);
            at = next;
        } else if (strncmp(at, NAMED_PARAMETER, strlen(NAMED_PARAMETER)) == 0) {
            fputs(value, out);
            at += strlen(NAMED_PARAMETER);
        } else {
            fputc(*at++, out);
        }
    }
    sqlite3_free(value);
    free(span_name);
    return writing_end(&writing);
}

/* The other views share the connection. These count as read-only, yet could create a file or change
 * how it behaves, and a pragma does so while it is prepared. */
static int refuse_side_effects(void *context, int action, const char *first, const char *second,
                               const char *database, const char *view)
{
    (void)context, (void)second, (void)database, (void)view;
    const bool refused = action == SQLITE_ATTACH || action == SQLITE_DETACH ||
                         action == SQLITE_PRAGMA || action == SQLITE_TRANSACTION ||
                         action == SQLITE_SAVEPOINT || action == SQLITE_CREATE_TEMP_VIEW ||
                         action == SQLITE_CREATE_TEMP_TABLE ||
                         (action == SQLITE_READ && strcasecmp(first, "pragma_optimize") == 0);
    return refused ? SQLITE_DENY : SQLITE_OK;
}

static const char *skip_empty_statements(const char *sql)
{
    while (*(sql = skip_blanks_and_comments(sql)) == ';')
        sql++;
    return sql;
}

static sqlite3_stmt *prepare_reader(sqlite3 *db, const char *sql, struct query_failure *failure)
{
    sqlite3_stmt *statement = NULL;
    const char *rest = "";
    sqlite3_set_authorizer(db, refuse_side_effects, NULL);
    const int result = sqlite3_prepare_v2(db, sql, -1, &statement, &rest);
    const int offset = database_error_offset(db, sql);
    error_set(&failure->error, "%s", sqlite3_errmsg(db));
    sqlite3_set_authorizer(db, NULL, NULL);

    if (result == SQLITE_AUTH || (statement != NULL && !sqlite3_stmt_readonly(statement)) ||
        (statement != NULL && sqlite3_column_count(statement) == 0) ||
        strstr(failure->error.message, "because it is a view") != NULL) {
        error_set(&failure->error, "queries only read; to change a database, use sqlite3");
    } else if (result != SQLITE_OK) {
        failure->place = offset >= 0 && (size_t)offset <= strlen(sql) ? (size_t)offset : SIZE_MAX;
    } else if (statement == NULL) {
        error_set(&failure->error, "there is no statement");
    } else if (*skip_empty_statements(rest) != '\0') {
        error_set(&failure->error, "give one statement at a time");
        failure->place = (size_t)(skip_empty_statements(rest) - sql);
    } else if (sqlite3_bind_parameter_count(statement) > 0) {
        error_set(&failure->error, "the statement has a parameter; write its value in its place");
    } else {
        return statement;
    }
    sqlite3_finalize(statement);
    return NULL;
}

/* Whether the query, in which `%Q` is the value, runs and gives a number other than 0. */
static bool finds(sqlite3 *db, const char *format, const char *value)
{
    struct sequence sequence = {.db = db};
    const bool found = sequence_number(&sequence, format, value) != 0;
    sequence_free(&sequence);
    return found;
}

static bool check(sqlite3 *db, const char *typed, struct error *error)
{
    char *span_name = NULL;
    const struct named_query *named = find_named(typed, &span_name);
    bool good = true;
    if (*skip_blanks_and_comments(typed) == '.')
        good = error_set(error, "commands are for the shell; Esc lists the views and functions");
    else if (span_name != NULL && !named_query_takes_name(named))
        good = error_set(error, "%s takes no argument", named->name);
    else if (span_name != NULL && !finds(db, "SELECT 1 FROM summary WHERE name = %Q", span_name))
        good = error_set(error, "no span is named '%s'", span_name);
    else if (!finds(db, "SELECT 1, demangle(%Q)", ""))
        good = sql_functions_register(db, error);
    free(span_name);
    return good;
}

static sqlite3_stmt *prepare_sorted(sqlite3_stmt *plain, int order, struct query_failure *failure)
{
    const char *sql = skip_empty_statements(sqlite3_sql(plain));
    const size_t size = strlen(sql);
    /* Without a LIMIT of its own, SQLite may sort first and apply the inner one afterwards. */
    char *sorted =
        memory_format("SELECT * FROM (%.*s\n) ORDER BY %d %s NULLS LAST LIMIT -1",
                      (int)size - (sql[size - 1] == ';'), sql, abs(order), order < 0 ? "DESC" : "");
    sqlite3_stmt *statement = prepare_reader(sqlite3_db_handle(plain), sorted, failure);
    if (statement == NULL)
        error_set(&failure->error, "this statement's rows cannot be sorted");
    failure->place = SIZE_MAX;
    free(sorted);
    sqlite3_finalize(plain);
    return statement;
}

sqlite3_stmt *query_prepare(sqlite3 *db, const char *typed, int order,
                            struct query_failure *failure)
{
    failure->place = SIZE_MAX;
    if (!check(db, typed, &failure->error))
        return NULL;
    char *sql = query_expand(typed);
    sqlite3_stmt *statement = prepare_reader(db, sql, failure);
    if (strcmp(sql, typed) != 0)
        failure->place = SIZE_MAX;
    free(sql);
    if (statement != NULL && order != 0)
        statement = prepare_sorted(statement, order, failure);
    if (statement != NULL)
        failure->error.message[0] = '\0';
    return statement;
}
