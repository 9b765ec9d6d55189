/* The call tree seen by name. Where a name lies inside itself, its totals count it once. */
#ifndef ANALYZER_QUERY_SPANS_PIVOT_H
#define ANALYZER_QUERY_SPANS_PIVOT_H

#include "analyzer/query/spans/call_tree.h"
#include "analyzer/query/spans/ranking.h"

/* Gives a ranking by name both figures of the measure that the tree was filled with. */
void pivot_fill_ranking(const struct call_tree *tree, const struct measure *measure,
                        struct ranking *ranking);

/* The tree upside down: each name, under it its callers, under those theirs. A node has what the
 * outermost name spent itself when called in that way, as both total and self, and its calls.
 * The tree was filled with `measure`. Returns false if the tree is so large that
 * the deepest levels were left out. */
bool pivot_invert(const struct call_tree *tree, const struct measure *measure,
                  struct call_tree *inverted);

/* A caller has what the name cost inside it; a callee, what it cost directly inside the name. */
struct neighbours {
    struct ranking callers; /* without the calls that have none; `whole` is the name's own cost */
    struct ranking callees;
};

void pivot_neighbours(const struct call_tree *tree, const struct measure *measure, const char *name,
                      struct neighbours *neighbours);
void neighbours_free(struct neighbours *neighbours);

#endif
