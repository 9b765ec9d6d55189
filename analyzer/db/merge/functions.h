/* The SQL functions of a merge: moved(space, id); key_of(value...), a short blob that stands for
 * its values; and the aggregate saturating_sum(value). */
#ifndef ANALYZER_DB_MERGE_FUNCTIONS_H
#define ANALYZER_DB_MERGE_FUNCTIONS_H

#include "analyzer/base/map.h"
#include "analyzer/db/merge/rules.h"

#include <sqlite3.h>

/* From the new run's ids to the database's: by `known`, or else by adding `offset`. */
struct id_move {
    struct map known;
    int64_t offset;
};

/* `moves` must outlive the connection. Returns an SQLite result code. */
int merge_functions_add(sqlite3 *db, struct id_move moves[ID_SPACES]);

#endif
