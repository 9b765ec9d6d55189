#include "analyzer/query/functions/function_tree.h"

#include "analyzer/base/memory.h"

enum {
    ONLY_GROUP = 1
};

bool function_tree_open(struct digest *digest, const struct measure *measure,
                        struct lazy_tree *lazy, struct error *error)
{
    *lazy = (struct lazy_tree){.tree = {memory_zeroed(1, sizeof(struct call_node)), 1}};
    lazy->tree.nodes[0] = call_tree_root();
    if (!lazy_tree_attach(lazy, digest, measure->weights, DIGEST_FUNCTIONS, error))
        return false;
    lazy_tree_show(lazy, measure, measure);
    if (lazy->rows->rows <= ONLY_GROUP)
        return true;
    const struct row_range roots = lazy_tree_below(lazy, ONLY_GROUP, FUNCTION_CHILDREN);
    for (uint32_t row = roots.first; row < roots.end; row++)
        lazy_tree_append(lazy, 0, row);
    lazy->tree.nodes[0].cost.figures[measure_total_slot(measure)] =
        lazy_tree_weight(lazy, ONLY_GROUP);
    return lazy_tree_settle(lazy, error);
}
