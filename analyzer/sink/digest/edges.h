/* What each function cost when each other called it. The sums differ in how a stack counts if it
 * has a function several times. */
#ifndef ANALYZER_SINK_DIGEST_EDGES_H
#define ANALYZER_SINK_DIGEST_EDGES_H

#include "analyzer/sink/digest/columns.h"

enum edge_sum {
    EDGE_SELF,
    EDGE_ONCE,        /* with callees, at the outermost call of this pair */
    EDGE_FIRST_ENTRY, /* at the outermost call of the callee by anyone */
    EDGE_FIRST_EXIT,  /* at the caller's outermost call of another function than itself */
    EDGE_SUMS,
};

enum edge_column {
    EDGE_CALLER, /* a name; 0 for none */
    EDGE_CALLEE,
    EDGE_COUNTED, /* a bit for each sum that any call went to */
    EDGE_FIGURES, /* for each figure its sums */
};

/* `tree` is straight from digest_functions(), and has names up to `name_count`. */
struct columns digest_edges(struct columns *tree, size_t name_count);

#endif
