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

/* Both of these change a file that nobody else sees; after a failure it is rubbish. */

/* Does what the first merge would: keeps the roll-ups by run, and indexes them and the
 * dictionaries. From then on, a merge reads only the rows that it changes. */
bool merge_prepare(int target, const struct merge_job *job, struct error *error);

/* Adds the runs of `source`, whose numbers are above all of the target's. */
bool merge_add(int target, int source, const struct merge_job *job, struct error *error);

enum merge_result {
    MERGE_DONE,
    MERGE_FAILED,
    MERGE_BUSY, /* another connection kept its lock for all of the time allowed */
};

/* The same as one transaction on the file `job->name`. A failure may leave a journal. */
enum merge_result merge_add_in_place(int source, int patience_ms, const struct merge_job *job,
                                     struct error *error);

/* Makes the views of a connection, which may be read-only, show only the run of that number. */
bool merge_show_run(sqlite3 *db, int64_t number, const char *name, struct error *error);

#endif
