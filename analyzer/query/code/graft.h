/* One tree of passes and functions: under each call path, the stacks that were sampled in it. */
#ifndef ANALYZER_QUERY_CODE_GRAFT_H
#define ANALYZER_QUERY_CODE_GRAFT_H

#include "analyzer/query/spans/call_tree.h"

/* The name of the one node that stands for a path's functions until they are read. */
#define UNREAD_FUNCTIONS "(functions)"

enum graft_depth {
    GRAFT_UNREAD,    /* the roll-ups are enough */
    GRAFT_FUNCTIONS, /* needs a database that keeps stacks */
};

/* Appends nodes that are `is_function` to a tree of call paths, and sorts it. Under a path, the
 * callers that its stacks share are left out. They divide the path's self figure, which stays.
 *
 * A measure that samples carry replaces what the paths had in its slots, so that each total is the
 * sum of its children's. For the spans' own time, a function has its CPU time and its waits. */
bool graft_functions(sqlite3 *db, const struct measure *measure, enum graft_depth depth,
                     struct call_tree *tree, struct error *error);

#endif
