/* The call tree seen by name. Where a name lies inside itself, its totals count it once. */
#ifndef ANALYZER_QUERY_PIVOT_H
#define ANALYZER_QUERY_PIVOT_H

#include "analyzer/query/counters.h"

/* Gives a ranking by name both figures of the counter that the tree was filled with. */
void pivot_fill_ranking(const struct call_tree *tree, const struct counter *counter,
                        struct ranking *ranking);

#endif
