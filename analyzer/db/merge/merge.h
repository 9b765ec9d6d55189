/* Several runs in one database (spec/runs.md): adds runs, or shows one alone. */
#ifndef ANALYZER_DB_MERGE_MERGE_H
#define ANALYZER_DB_MERGE_MERGE_H

#include "format/error.h"

#include <sqlite3.h>
#include <stdint.h>

struct merge_job {
    const char *name;                  /* of the target, for messages */
    int (*should_stop)(void *context); /* asked often; cancels the merge by returning 1 */
    void *context;
};

struct merge;

/* Changes the database in a file that nobody else sees; after a failure it is rubbish. A database's
 * first merge keeps its roll-ups by run, and indexes them and the dictionaries. From then on, one
 * reads only the rows that it changes. */
struct merge *merge_begin(int target, const struct merge_job *job);

/* Adds the runs of a database, whose numbers are above all others. False once the merge has
 * failed. */
bool merge_add(struct merge *merge, int source);

/* Brings the roll-ups up to date, and frees the merge. */
bool merge_end(struct merge *merge, struct error *error);

enum merge_result {
    MERGE_DONE,
    MERGE_FAILED,
    MERGE_BUSY, /* another connection kept its lock for all of the time allowed */
};

/* All three as one transaction on the file `job->name`. A failure may leave a journal. */
enum merge_result merge_add_in_place(int source, int patience_ms, const struct merge_job *job,
                                     struct error *error);

/* Makes the views of a connection, which may be read-only, show only the run of that number. */
bool merge_show_run(sqlite3 *db, int64_t number, const char *name, struct error *error);

#endif
