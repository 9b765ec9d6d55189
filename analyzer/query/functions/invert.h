/* A call tree upside down: each name, under it its callers, under those theirs. */
#ifndef ANALYZER_QUERY_FUNCTIONS_INVERT_H
#define ANALYZER_QUERY_FUNCTIONS_INVERT_H

#include "analyzer/query/functions/lazy_tree.h"

struct inversion {
    bool (*go_on)(void); /* asked often; false cancels */
    struct call_tree tree;
    bool is_whole; /* else the tree is so large that the deepest levels were left out */
};

/* A node has what the outermost name spent itself when called in that way, as both total and self,
 * and its calls. The tree was filled with `measure`, and need not be read. Free the inverted tree
 * whatever the result. */
bool invert_tree(const struct lazy_tree *lazy, const struct measure *measure,
                 struct inversion *inversion, struct error *error);

#endif
