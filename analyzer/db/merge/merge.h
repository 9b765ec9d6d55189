/* Several runs in one database (spec/runs.md): adds a run, or shows one alone. */
#ifndef ANALYZER_DB_MERGE_MERGE_H
#define ANALYZER_DB_MERGE_MERGE_H

#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct merge;

/* Changes the database in a file that nobody else sees; after a failure it is rubbish. `name` is
 * for messages. `should_stop` is asked often, and cancels the merge by returning 1. */
struct merge *merge_begin(int descriptor, const char *name, int (*should_stop)(void *context),
                          void *context);

/* Adds a database of one run, whose number is above all others. False once the merge has failed. */
bool merge_add(struct merge *merge, int descriptor);

/* Brings the roll-ups up to date, and frees the merge. */
bool merge_end(struct merge *merge, struct error *error);

/* Makes the views of a connection, which may be read-only, show only the run of that number. */
bool merge_show_run(sqlite3 *db, int64_t number, const char *name, struct error *error);

#endif
