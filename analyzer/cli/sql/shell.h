/* The interactive form of `passtrace sql`. */
#ifndef ANALYZER_CLI_SQL_SHELL_H
#define ANALYZER_CLI_SQL_SHELL_H

#include "analyzer/frontend/sql/session.h"

/* Returns the exit status. */
int sql_shell_run(struct sql_session *session);

#endif
