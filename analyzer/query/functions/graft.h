/* One tree of passes and functions: under each call path, the stacks that were sampled in it. */
#ifndef ANALYZER_QUERY_FUNCTIONS_GRAFT_H
#define ANALYZER_QUERY_FUNCTIONS_GRAFT_H

#include "analyzer/query/functions/lazy_tree.h"

/* The name of the one node that stands for a path's functions until they are read. */
#define UNREAD_FUNCTIONS "(functions)"

/* Appends nodes that are `is_function` to a plain tree of call paths, and sorts it. Under a path,
 * the callers that its stacks share are left out. They divide the path's self figure, which stays.
 *
 * A measure that samples carry replaces what the paths had in its slots, so that each total is the
 * sum of its children's. For the spans' own time, a function has its CPU time and its waits. */
bool graft_functions(struct digest *digest, const struct measure *measure, struct lazy_tree *lazy,
                     struct error *error);

/* The same with UNREAD_FUNCTIONS, for which a database need not keep stacks. */
bool graft_stand_ins(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                     struct error *error);

#endif
