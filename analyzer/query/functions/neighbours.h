/* A function's callers and callees, from the digest of the stacks. */
#ifndef ANALYZER_QUERY_FUNCTIONS_NEIGHBOURS_H
#define ANALYZER_QUERY_FUNCTIONS_NEIGHBOURS_H

#include "analyzer/query/spans/pivot.h"
#include "analyzer/sink/digest/digest.h"

/* How a stack counts if it has the function several times. */
enum recursion {
    EACH_NEIGHBOUR_ONCE, /* as in pivot_neighbours() */
    OUTERMOST_ONLY,      /* for its first caller, and for its first callee that is another */
};

/* Rows have the slots of the measure, and of its companion if the roll-ups have that. Free them
 * whatever the result. */
bool function_neighbours(struct digest *digest, const struct measure *measure, const char *name,
                         enum recursion recursion, struct neighbours *neighbours,
                         struct error *error);

#endif
