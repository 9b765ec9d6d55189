/* The call tree seen by name. Where a name lies inside itself, its totals count it once. */
#ifndef ANALYZER_QUERY_SPANS_PIVOT_H
#define ANALYZER_QUERY_SPANS_PIVOT_H

#include "analyzer/query/spans/call_tree.h"
#include "analyzer/query/spans/ranking.h"

/* Gives a ranking by name both figures of the measure that the tree was filled with. */
void pivot_fill_ranking(const struct call_tree *tree, const struct measure *measure,
                        struct ranking *ranking);

/* Adds a node's calls, and what it spent itself as both total and self. */
void pivot_add_own(const struct measure *measure, struct cost *sum, const struct cost *part);

/* A caller has what the name cost inside it; a callee, what it cost directly inside the name. */
struct neighbours {
    struct ranking callers; /* without the calls that have none; `whole` is the name's own cost */
    struct ranking callees;
};

void pivot_neighbours(const struct call_tree *tree, const struct measure *measure, const char *name,
                      struct neighbours *neighbours);
void neighbours_free(struct neighbours *neighbours);

#endif
