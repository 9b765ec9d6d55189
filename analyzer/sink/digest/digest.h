/* What the stacks add up to, laid out so that a question reads only what it shows. An import of
 * many stacks stores it in `_stack_digest`. For any other database, and under a selection, the same
 * parts are made from the views when they are first asked for. */
#ifndef ANALYZER_SINK_DIGEST_DIGEST_H
#define ANALYZER_SINK_DIGEST_DIGEST_H

#include "analyzer/sink/digest/calls.h"
#include "analyzer/sink/digest/edges.h"
#include "analyzer/sink/digest/functions.h"
#include "analyzer/sink/digest/leaders.h"

/* In the order in which an import makes them. */
enum digest_part {
    DIGEST_CALLS,
    DIGEST_FUNCTIONS_BY_PATH, /* of time */
    DIGEST_FUNCTIONS,
    DIGEST_EDGES,
    DIGEST_LEADERS, /* of allocations */
    DIGEST_PARTS,
};

struct digest {
    struct sequence sql; /* has the failure of any reading, until digest_check() */
    size_t users;
    bool is_stored;
    struct intern_table names;
    struct columns parts[2][DIGEST_PARTS]; /* by whether the weights have heaps */
};

/* For a database that is being written, once it has all its rows. Few stacks get none. */
void digest_store(struct sequence *sql);

/* Of what the connection shows now. Each call of the first two needs one of the third. */
struct digest *digest_open(sqlite3 *db);
struct digest *digest_share(struct digest *digest);
void digest_close(struct digest *digest);

/* NULL on failure. */
struct columns *digest_part(struct digest *digest, const struct weights *weights,
                            enum digest_part part);

/* Incomplete on failure. */
const struct intern_table *digest_names(struct digest *digest);

/* Whether all went well since the last call. */
bool digest_check(struct digest *digest, struct error *error);

/* Its place among the figures of its weights. */
size_t digest_figure(const struct measure *measure);

#endif
