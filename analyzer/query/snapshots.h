/* The snapshots that triggers saved, and how many got none. */
#ifndef ANALYZER_QUERY_SNAPSHOTS_H
#define ANALYZER_QUERY_SNAPSHOTS_H

#include "analyzer/base/array.h"
#include "format/error.h"

#include <sqlite3.h>

struct snapshot_row {
    char *file;
    char *reason; /* a phrase, with the user's text in it */
    int64_t wall_time;
    bool is_input;
    bool is_early;
    bool is_slow; /* its cause is a span or a request that ended late */
};

struct snapshots {
    ARRAY(struct snapshot_row) saved; /* the inputs, if any is one; the newest first */
    ARRAY(char *) skipped;            /* a phrase for each reason */
};

/* Free it whatever the result. */
bool snapshots_load(sqlite3 *db, struct snapshots *snapshots, struct error *error);
void snapshots_free(struct snapshots *snapshots);

#endif
