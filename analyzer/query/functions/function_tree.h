/* The recorded stacks as a tree of functions, with what each cost. */
#ifndef ANALYZER_QUERY_FUNCTIONS_FUNCTION_TREE_H
#define ANALYZER_QUERY_FUNCTIONS_FUNCTION_TREE_H

#include "analyzer/query/functions/lazy_tree.h"

/* Outermost callers are the roots, and the allocator's own frames are left out. Nodes have no ids,
 * and only the slots of the measure. Siblings come
 * largest first. Read in the same order, the trees of one kind of weight have the same nodes. Free
 * it whatever the result. */
bool function_tree_open(struct digest *digest, const struct measure *measure,
                        struct lazy_tree *lazy, struct error *error);

#endif
