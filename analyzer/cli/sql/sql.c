#include "analyzer/base/memory.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/sql/shell.h"
#include "analyzer/db/schema.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/sql/commands.h"
#include "analyzer/frontend/sql/script.h"
#include "analyzer/frontend/tables/output.h"
#include "analyzer/sql/functions.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_SCRIPT_MIB = 64
};

/* With neither a named query nor a script's text, it is for the shell. */
struct request {
    const struct named_query *named;
    const char *span_name;
    struct script script;
};

/* ATTACH and VACUUM INTO would create files, even from a read-only connection. */
static int refuse_changes(void *context, int action, const char *first, const char *second,
                          const char *database, const char *view)
{
    (void)context, (void)second, (void)database, (void)view;
    const bool drops_ours = action == SQLITE_DROP_TEMP_VIEW && schema_view_find(first) != NULL;
    return action == SQLITE_ATTACH || drops_ours ? SQLITE_DENY : SQLITE_OK;
}

static char *read_text(FILE *file, const char *name)
{
    ARRAY(char) text = {0};
    int byte;
    while ((byte = getc(file)) > 0 && text.count < (size_t)MAX_SCRIPT_MIB << 20)
        ARRAY_PUSH(&text, (char)byte);
    if (byte == EOF && !ferror(file)) {
        ARRAY_PUSH(&text, '\0');
        return text.items;
    }
    if (byte == EOF)
        command_say("%s: cannot be read: %s", name, strerror(errno));
    else if (byte == 0)
        command_say("%s: not a SQL script: byte %zu is a NUL", name, text.count);
    else
        command_say("%s: a script may be at most %d MiB", name, MAX_SCRIPT_MIB);
    ARRAY_FREE(&text);
    return NULL;
}

/* Says why it failed. */
static char *read_script(const char *path, const char *name)
{
    if (strcmp(path, "-") == 0)
        return read_text(stdin, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        command_say("%s: cannot be read: %s", name, strerror(errno));
        return NULL;
    }
    char *text = read_text(file, name);
    fclose(file);
    return text;
}

static int answer(struct sql_session *session, const struct request *request)
{
    struct error error;
    sqlite3_set_authorizer(session->db, refuse_changes, NULL);
    if (!sql_functions_register(session->db, &error))
        return command_fail(&error);
    if (request->named) {
        const bool done = sql_named_run(session, request->named, request->span_name, &error);
        session_flush(session);
        return done ? EXIT_DONE : command_fail(&error);
    }
    if (!request->script.text)
        return sql_shell_run(session);
    if (!script_run(session, &request->script))
        return EXIT_UNUSABLE;
    if (!session->has_run)
        command_say("%s holds no statement", request->script.name);
    return session->has_run ? EXIT_DONE : EXIT_UNUSABLE;
}

static int open_and_answer(struct operands operands, int format, const struct request *request)
{
    struct sql_session session = {
        .db = inputs_open((struct operands){operands.words, 1}, NEED_SPANS),
        .format = (enum table_format)format,
    };
    if (!session.db)
        return EXIT_UNUSABLE;
    const int status = answer(&session, request);
    sqlite3_close(session.db);
    return status;
}

static int answer_operands(const struct command_syntax *syntax, struct operands operands,
                           int format)
{
    const char *query = operands.words[1];
    const size_t word_size = strspn(query, "abcdefghijklmnopqrstuvwxyz_-");
    const struct request request = {named_query_find(query), operands.words[2], {"query", query}};
    if (!request.named && word_size > 0 && !query[word_size] &&
        !sqlite3_keyword_check(query, (int)word_size))
        return command_usage_error(syntax, "there is no named query '%s'", query);
    if (operands.count > (request.named ? 3 : 2))
        return command_usage_error(syntax,
                                   "sql takes one input and one query: quote the query, and name a "
                                   "directory for several traces");
    return open_and_answer(operands, format, &request);
}

static int answer_script(const struct command_syntax *syntax, struct operands operands, int format,
                         const char *path)
{
    const bool is_standard_input = strcmp(path, "-") == 0;
    if (is_standard_input && strcmp(operands.words[0], "-") == 0)
        return command_usage_error(syntax,
                                   "standard input holds the INPUT, so give a QUERY or --file");
    const char *name = is_standard_input ? "standard input" : path;
    char *text = read_script(path, name);
    int status = EXIT_UNUSABLE;
    const size_t byte_order_mark = text && strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (text && !*text && is_standard_input)
        command_usage_error(syntax, "sql needs an input and a query, but standard input is empty");
    else if (text)
        status = open_and_answer(operands, format,
                                 &(struct request){.script = {name, text + byte_order_mark}});
    free(text);
    return status;
}

static void print_examples_and_queries(FILE *out)
{
    fputs("Examples:\n"
          "  passtrace sql trace slowest parse\n"
          "  passtrace sql trace 'SELECT name, dur FROM span ORDER BY dur DESC LIMIT 5'\n"
          "\nNamed queries:\n",
          out);
    for (const struct named_query *query = named_queries; query->name; query++) {
        char *usage =
            memory_format("%s%s", query->name, named_query_takes_name(query) ? " [SPAN]" : "");
        fprintf(out, "  %-20s %s\n", usage, query->description);
        free(usage);
    }
}

int command_sql(int argc, char **argv)
{
    int format = TABLE_ALIGNED;
    const char *path = NULL;
    const struct command_option options[] = {
        {"file", 0, "FILE", .text = &path, .help = "run this script; - is standard input"},
        format_option(&format),
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "sql",
        .operands = "INPUT [QUERY | NAME [SPAN]]",
        .description =
            "Runs a QUERY in SQLite's dialect, or the named query NAME, without changing the "
            "input. With neither it is a shell on a terminal, and else runs the script on standard "
            "input. The query .tables lists the views, and .help the other "
            "commands.\n\n" INPUT_HELP,
        .options = options,
        .missing = "sql needs an input",
        .print_more_help = print_examples_and_queries,
    };
    const struct operands operands = command_parse(&syntax, argc, argv);
    if (operands.count > 1 && path)
        return command_usage_error(&syntax, "sql takes a query or --file, not both");
    if (operands.count > 1)
        return answer_operands(&syntax, operands, format);
    if (!path && isatty(STDIN_FILENO) && strcmp(operands.words[0], "-") != 0)
        return open_and_answer(operands, format, &(struct request){0});
    return answer_script(&syntax, operands, format, path ? path : "-");
}
