/* One value of a stack_tree, summed with callees and beside that of --base: what a flame graph
 * draws. */
#ifndef ANALYZER_EXPORT_FLAME_TREE_H
#define ANALYZER_EXPORT_FLAME_TREE_H

#include "analyzer/base/intern.h"
#include "analyzer/export/job.h"

enum flame_side {
    FLAME_NEW, /* the inputs */
    FLAME_OLD, /* the base; all 0 without one */
    FLAME_SIDES,
};

struct flame_node {
    uint32_t name; /* in `names`, with controls spelled out */
    uint32_t parent;
    uint32_t depth;
    int64_t self[FLAME_SIDES];
    int64_t total[FLAME_SIDES];
};

struct flame_tree {
    struct intern_table names;
    ARRAY(struct flame_node) nodes; /* the first is the whole; a parent precedes its children */
    const char *measure;            /* its name, in `names` */
    enum figure_unit unit;
    struct intern_table idle; /* the names that count as 0, since they hardly ran */
    bool has_base;
    bool has_shrunk; /* stacks with a negative value count as 0 */
    /* With a base, a side's figures are the means of this many runs. Else they are sums. */
    int64_t runs[FLAME_SIDES];
};

/* By the job's --by and --value. With a base, names are matched as `diff` matches them.
 * False if the job fails. Free it either way. */
bool flame_tree_load(struct flame_tree *tree, struct export_job *job);
void flame_tree_free(struct flame_tree *tree);

#endif
