/* Enough of the sums by stack and heap to rank the first LEADING_STACKS by any figure, and to count
 * and add up the others. Sums are of one class if their figures have the same signs; each class has
 * rows for its leaders, and one row for all the rest. Ties go by the first figure, then by stack.
 */
#ifndef ANALYZER_SINK_DIGEST_LEADERS_H
#define ANALYZER_SINK_DIGEST_LEADERS_H

#include "analyzer/sink/digest/columns.h"
#include "analyzer/sink/digest/source.h"

enum {
    LEADING_STACKS = 500
};

enum leader_column {
    LEADER_STACK, /* its id, or 0 */
    LEADER_HEAP,  /* a name */
    LEADER_ESTIMATED,
    LEADER_OTHERS, /* how many sums the row stands for; 0 for a leader */
    LEADER_FIGURES,
};

/* It spoils the source's shares and figures. */
struct columns digest_leaders(struct digest_source *source);

#endif
