/* A text of statements, comments and commands. */
#ifndef ANALYZER_FRONTEND_SQL_SCRIPT_H
#define ANALYZER_FRONTEND_SQL_SCRIPT_H

#include "analyzer/frontend/sql/session.h"

struct script {
    const char *name; /* for messages */
    const char *text;
};

/* Stops at the first error, and says its place and its cause. */
bool script_run(struct sql_session *session, const struct script *script);

const char *skip_blanks_and_comments(const char *sql);

#endif
