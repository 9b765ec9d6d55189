/* What a script or the shell takes beside SQL, one to a line: commands and named queries. */
#ifndef ANALYZER_FRONTEND_SQL_COMMANDS_H
#define ANALYZER_FRONTEND_SQL_COMMANDS_H

#include "analyzer/frontend/sql/session.h"
#include "analyzer/sql/named.h"
#include "format/error.h"

/* Selects the `name` of each view, and of the user's own tables and views. */
#define SQL_VIEW_NAMES                                                                             \
    "SELECT name FROM sqlite_schema WHERE type = 'view' UNION SELECT name FROM sqlite_temp_schema" \
    " WHERE type IN ('view', 'table') AND name NOT GLOB '_*'"

struct sql_command {
    const char *name;     /* with its dot */
    const char *argument; /* "" for none, "[VIEW]" if optional, or the choices: "on|off" */
    const char *meaning;
    /* `argument` is NULL if none was given. */
    bool (*run)(struct sql_session *session, const char *argument, struct error *error);
};

/* Up to one without a name. */
extern const struct sql_command sql_commands[];

/* Whether the text begins with a dot or with the name of a named query. */
bool sql_command_begins(const char *text);

/* Changes `line`. */
bool sql_command_run(struct sql_session *session, char *line, struct error *error);

/* `span_name` may be NULL. */
bool sql_named_run(struct sql_session *session, const struct named_query *query,
                   const char *span_name, struct error *error);

#endif
