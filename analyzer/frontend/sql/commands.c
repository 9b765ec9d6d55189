#include "analyzer/frontend/sql/commands.h"

#include "analyzer/base/memory.h"
#include "analyzer/db/schema.h"
#include "analyzer/frontend/command.h"
#include "analyzer/frontend/tables/output.h"
#include "analyzer/sql/functions.h"

#include <string.h>

#define BLANKS " \t\r\n"

static sqlite3_stmt *prepare(const struct sql_session *session, const char *sql, const char *value)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(session->db, sql, -1, &statement, NULL);
    if (statement && value)
        sqlite3_bind_text(statement, 1, value, -1, SQLITE_STATIC);
    return statement;
}

/* A query that fails here is left to fail when its rows are wanted. */
static bool finds_nothing(const struct sql_session *session, const char *sql, const char *value)
{
    sqlite3_stmt *statement = prepare(session, sql, value);
    const bool is_empty = statement && sqlite3_step(statement) == SQLITE_DONE;
    sqlite3_finalize(statement);
    return is_empty;
}

static bool print_query(struct sql_session *session, const char *sql, const char *value,
                        struct error *error)
{
    sqlite3_stmt *statement = prepare(session, sql, value);
    const bool done = statement && session_print(session, statement, true);
    if (!done)
        error_set(error, "%s", session_failure(session));
    sqlite3_finalize(statement);
    return done;
}

static void warn_of_need(const struct sql_session *session, const struct named_query *query)
{
    if (!query->needed_view)
        return;
    char *sql = memory_format("SELECT 1 FROM %s", query->needed_view);
    if (finds_nothing(session, sql, NULL))
        command_say("%s: %s", query->name, query->warning);
    free(sql);
}

bool sql_named_run(struct sql_session *session, const struct named_query *query,
                   const char *span_name, struct error *error)
{
    if (span_name && !named_query_takes_name(query))
        return error_set(error, "%s takes no argument", query->name);
    if (span_name && finds_nothing(session, "SELECT 1 FROM summary WHERE name = ?", span_name))
        return error_set(error, "no span is named '%s'", span_name);
    warn_of_need(session, query);
    return print_query(session, query->text, span_name, error);
}

/* _meaning(view) and _meaning(view, column) */
static void meaning(sqlite3_context *context, int count, sqlite3_value **values)
{
    const char *name = count > 0 ? (const char *)sqlite3_value_text(values[0]) : NULL;
    const char *column = count > 1 ? (const char *)sqlite3_value_text(values[1]) : NULL;
    const struct schema_view *view = name ? schema_view_find(name) : NULL;
    if (view)
        sqlite3_result_text(context, column ? sql_pair_find(view->columns, column) : view->meaning,
                            -1, SQLITE_STATIC);
}

static void add_meanings(const struct sql_session *session)
{
    sqlite3_create_function(session->db, "_meaning", -1, SQLITE_UTF8, NULL, meaning, NULL, NULL);
}

static bool list_views(struct sql_session *session, const char *argument, struct error *error)
{
    add_meanings(session);
    return print_query(session,
                       "SELECT name AS view, _meaning(name) AS meaning FROM (" SQL_VIEW_NAMES
                       ") ORDER BY 1",
                       argument, error);
}

static bool list_columns(struct sql_session *session, const char *view, struct error *error)
{
    static const char select[] =
        "SELECT v.name AS view, c.name AS column, _meaning(v.name, c.name) AS meaning"
        " FROM (" SQL_VIEW_NAMES ") v, pragma_table_info(v.name) c"
        " WHERE ?1 IS NULL OR v.name = ?1 COLLATE NOCASE ORDER BY 1, c.cid";
    add_meanings(session);
    if (!view || !finds_nothing(session, select, view))
        return print_query(session, select, view, error);
    error_set(error, "there is no view '%s'; .tables lists them", view);
    return false;
}

static struct table *begin_list(struct sql_session *session, const char *heading)
{
    if (!session->table)
        session->table = table_begin(stdout, session->format, NULL, 0);
    table_restart(session->table, (const char *[]){heading, "meaning"}, 2);
    return session->table;
}

/* Frees `usage`. */
static void add_to_list(struct table *list, char *usage, const char *meaning)
{
    table_text(list, usage);
    table_text(list, meaning);
    free(usage);
}

static bool list_functions(struct sql_session *session, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    struct table *list = begin_list(session, "function");
    for (const struct sql_function *each = sql_functions; each->name; each++)
        add_to_list(list, memory_format("%s(%s)", each->name, each->arguments), each->meaning);
    return true;
}

static bool list_queries(struct sql_session *session, const char *name, struct error *error)
{
    if (!name) {
        struct table *list = begin_list(session, "query");
        for (const struct named_query *each = named_queries; each->name; each++)
            add_to_list(
                list,
                memory_format("%s%s", each->name, named_query_takes_name(each) ? " [SPAN]" : ""),
                each->description);
        return true;
    }
    const struct named_query *query = named_query_find(name);
    session_flush(session);
    if (query)
        printf("-- %s\n%s", query->description, query->text);
    else
        error_set(error, "there is no named query '%s'; .queries lists them", name);
    return query != NULL;
}

static bool list_commands(struct sql_session *session, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    struct table *list = begin_list(session, "command");
    for (const struct sql_command *each = sql_commands; each->name; each++)
        add_to_list(list,
                    memory_format("%s%s%s", each->name, *each->argument ? " " : "", each->argument),
                    each->meaning);
    return true;
}

static bool set_format(struct sql_session *session, const char *word, struct error *error)
{
    const char *const *words = format_option(NULL).choices;
    for (int i = 0; word && words[i]; i++) {
        if (strcmp(word, words[i]) == 0) {
            session_flush(session);
            session->format = (enum table_format)i;
            return true;
        }
    }
    error_set(error, ".format takes table, csv, json or markdown");
    return false;
}

static bool set_timer(struct sql_session *session, const char *word, struct error *error)
{
    if (word && (strcmp(word, "on") == 0 || strcmp(word, "off") == 0)) {
        session->timer = strcmp(word, "on") == 0;
        return true;
    }
    error_set(error, ".timer takes on or off");
    return false;
}

static bool quit(struct sql_session *session, const char *argument, struct error *error)
{
    (void)argument, (void)error;
    session->quit = true;
    return true;
}

const struct sql_command sql_commands[] = {
    {".tables", "", "List the views.", list_views},
    {".schema", "[VIEW]", "List the columns and their meanings.", list_columns},
    {".functions", "", "List the functions that passtrace adds.", list_functions},
    {".queries", "[NAME]", "List the named queries, or print one's SQL.", list_queries},
    {".format", "table|csv|json|markdown", "Choose how rows are printed.", set_format},
    {".timer", "on|off", "Say how long each statement took.", set_timer},
    {".help", "", "List the commands.", list_commands},
    {".quit", "", "Stop, as Ctrl-D does.", quit},
    {0},
};

static size_t first_word_size(const char *text)
{
    return strcspn(text, BLANKS ";");
}

bool sql_command_begins(const char *text)
{
    char *word = memory_copy_text(text, first_word_size(text));
    const bool is_command = word[0] == '.' || named_query_find(word);
    free(word);
    return is_command;
}

/* The rest of the line less a closing semicolon, and less its quotes if it is a SQL string. */
static const char *take_argument(char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size > 0 && strchr(BLANKS ";", text[size - 1]))
        size--;
    text[size] = '\0';
    if (size < 2 || text[0] != '\'' || text[size - 1] != '\'')
        return size > 0 ? text : NULL;
    char *to = text;
    for (size_t i = 1; i + 1 < size; i += text[i] == '\'' && text[i + 1] == '\'' ? 2 : 1)
        *to++ = text[i];
    *to = '\0';
    return text;
}

bool sql_command_run(struct sql_session *session, char *line, struct error *error)
{
    char *end = line + first_word_size(line);
    const char *argument = *end ? take_argument(end + 1) : NULL;
    *end = '\0';
    session->has_run = true;
    const struct named_query *query = named_query_find(line);
    if (query)
        return sql_named_run(session, query, argument, error);

    const struct sql_command *command = sql_commands;
    while (command->name && strcmp(command->name, line) != 0)
        command++;
    if (!command->name)
        error_set(error, "there is no command '%s'; .help lists them", line);
    else if (argument && !*command->argument)
        error_set(error, "%s takes no argument", line);
    else
        return command->run(session, argument, error);
    return false;
}
