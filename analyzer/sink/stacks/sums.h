/* Sums the weights of stacks by function, line and call, whatever their figures mean. */
#ifndef ANALYZER_SINK_STACKS_SUMS_H
#define ANALYZER_SINK_STACKS_SUMS_H

#include "analyzer/sink/stacks/tally.h"
#include "analyzer/sink/stacks/tree.h"

struct sums_plan {
    size_t figures;            /* how many of a tally's are summed */
    enum place_kind last_kind; /* places of later kinds get no row */
    enum frame_view view;
};

struct place_row {
    uint32_t group; /* such as a heap: weights of different groups stay apart */
    uint32_t place;
};

/* Zeroed but for its plan, it is empty. */
struct place_sums {
    struct sums_plan plan;
    ARRAY(struct place_row) rows;
    ARRAY(int64_t) figures; /* by row, then by enum row_part */
    struct map rows_by_group_and_place;
};

enum row_part {
    PART_TOTAL, /* with callees; recursion counts once */
    PART_SELF,
    PART_OWN, /* self, when the standard library's goes to its callers */
    ROW_PARTS,
};

static inline int64_t *place_sums_part(const struct place_sums *sums, size_t row,
                                       enum row_part part)
{
    return &sums->figures.items[(row * ROW_PARTS + part) * sums->plan.figures];
}

/* Memory that all walks of a tree share. Zeroed at first. */
struct walk_room {
    ARRAY(struct walk_node) nodes;   /* by stack; all zero between walks */
    ARRAY(struct walk_place) places; /* by place */
    uint64_t walks;
};

/* Takes time for the shares and the stacks above them, and not for the rest of the tree. */
void place_sums_charge(struct place_sums *sums, const struct code_tree *tree,
                       struct walk_room *room, uint32_t group, struct stack_share *shares,
                       size_t count);

/* By row: a line's number, and for a function that of its heaviest line, as so many of the
 * first figures tell. The caller frees it. */
uint32_t *place_sums_lines(const struct place_sums *sums, const struct code_tree *tree,
                           size_t figures_compared);

void place_sums_free(struct place_sums *sums);
void walk_room_free(struct walk_room *room);

#endif
