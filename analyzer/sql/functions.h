/* The SQL functions that passtrace adds to SQLite's. */
#ifndef ANALYZER_SQL_FUNCTIONS_H
#define ANALYZER_SQL_FUNCTIONS_H

#include "format/error.h"

#include <sqlite3.h>

struct sql_function {
    const char *name;
    const char *arguments; /* "x, p" */
    const char *meaning;
    bool is_table;
};

/* For help and completion; up to one without a name. */
extern const struct sql_function sql_functions[];

/* Call it once for a connection. It takes the connection's trace hook, to clean up at its close. */
bool sql_functions_register(sqlite3 *db, struct error *error);

#endif
