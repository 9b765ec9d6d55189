/* From what the user typed to a statement that can only read. */
#ifndef TUI_VIEWS_SQL_QUERY_H
#define TUI_VIEWS_SQL_QUERY_H

#include <sqlite3.h>
#include <stddef.h>

#include "format/error.h"

struct query_failure {
    struct error error;
    size_t place; /* in the typed text; SIZE_MAX if it is not known */
};

/* `typed` is one statement, or a named query and perhaps a span's name. `order` is a column's
 * number from 1, negative for descending, or 0. NULL on failure. */
sqlite3_stmt *query_prepare(sqlite3 *db, const char *typed, int order,
                            struct query_failure *failure);

/* The SQL behind a named query, on one line; any other text as it is. To be freed. */
char *query_expand(const char *typed);

#endif
