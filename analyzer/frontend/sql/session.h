/* Runs statements on one database and prints their rows, for `passtrace sql` in all its forms. */
#ifndef ANALYZER_FRONTEND_SQL_SESSION_H
#define ANALYZER_FRONTEND_SQL_SESSION_H

#include "analyzer/frontend/tables/table.h"

#include <signal.h>
#include <sqlite3.h>

struct sql_session {
    sqlite3 *db;
    enum table_format format;
    bool is_shell;
    bool timer;
    bool has_run; /* a statement or a command */
    bool quit;
    volatile sig_atomic_t interrupted;
    struct table *table; /* the results so far, until session_flush() */
};

/* Prints a statement's rows. With `readable`, times and sizes in an aligned table get units.
 * If it fails, the connection has the error. */
bool session_print(struct sql_session *session, sqlite3_stmt *statement, bool readable);

/* Ends the output so far, so that a message or another format can follow. */
void session_flush(struct sql_session *session);

/* Why the last call of SQLite failed, for the user. */
const char *session_failure(const struct sql_session *session);

#endif
