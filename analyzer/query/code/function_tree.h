/* The recorded stacks as a tree of functions, with what each cost. */
#ifndef ANALYZER_QUERY_CODE_FUNCTION_TREE_H
#define ANALYZER_QUERY_CODE_FUNCTION_TREE_H

#include "analyzer/base/map.h"
#include "analyzer/query/spans/call_tree.h"

/* Outermost callers are the roots, and the allocator's own frames are left out. Nodes have no ids,
 * and only the slots of the measure and of its companion if the roll-ups have that. Siblings come
 * largest first. */
bool function_tree_load(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                        struct error *error);

/* The same nodes with no figures and no links but `parent`, and by stack each one's index plus one.
 * Free both whatever the result. */
bool function_tree_of_stacks(sqlite3 *db, const struct weights *weights, struct call_tree *tree,
                             struct map *nodes_by_stack, struct error *error);

#endif
