#include "analyzer/query/functions/graft.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

enum {
    LONE_STACK_FRAMES = 4 /* of a stack that shares all its callers with itself alone */
};

static const struct measure *cpu_measure(void)
{
    return measure_find("cpu", BY_FUNCTION);
}

static void add_up_paths(struct call_tree *tree, size_t path_count)
{
    for (size_t i = 0; i < path_count; i++)
        tree->nodes[i].cost.figures[FIGURE_OTHER] = tree->nodes[i].cost.figures[FIGURE_SELF_OTHER] =
            0;
    for (size_t i = tree->count - 1; i > 0; i--) {
        const struct call_node *node = &tree->nodes[i];
        int64_t *sums = tree->nodes[node->parent].cost.figures;
        sums[FIGURE_OTHER] = figure_add(sums[FIGURE_OTHER], node->cost.figures[FIGURE_OTHER]);
        if (node->is_function)
            sums[FIGURE_SELF_OTHER] =
                figure_add(sums[FIGURE_SELF_OTHER], node->cost.figures[FIGURE_OTHER]);
    }
}

struct stand_ins {
    struct call_tree *tree;
    const struct measure *measure;
    size_t path_count;
};

static void take_stand_in(void *context, sqlite3_stmt *row)
{
    struct stand_ins *stand_ins = context;
    struct call_tree *tree = stand_ins->tree;
    const uint32_t path = call_tree_find(tree->nodes, stand_ins->path_count, row_number(row, 0));
    tree->nodes = memory_resize(tree->nodes, tree->count + 1, sizeof *tree->nodes);
    struct call_node *node = &tree->nodes[tree->count++];
    *node = (struct call_node){
        .id = QUERY_UNKNOWN,
        .name = memory_format(UNREAD_FUNCTIONS),
        .cost = cost_unknown(),
        .is_function = true,
        .depth = path != 0 ? tree->nodes[path].depth + 1 : 0,
        .parent = path,
    };
    node->cost.figures[measure_total_slot(stand_ins->measure)] =
        node->cost.figures[measure_self_slot(stand_ins->measure)] = row_number(row, 1);
}

bool graft_stand_ins(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                     struct error *error)
{
    const bool is_sampled = measure->weights == cpu_measure()->weights;
    const size_t path_count = tree->count;
    struct stand_ins stand_ins = {tree, measure, path_count};
    const bool loaded =
        rows_formatted(db, take_stand_in, &stand_ins, error,
                       "SELECT path_id, CAST(total(weight) AS INT) FROM (SELECT path_id, %s AS"
                       " weight FROM path_time) WHERE weight > 0 GROUP BY 1",
                       is_sampled ? measure->weight : "cpu_dur + wait_dur");
    if (is_sampled)
        add_up_paths(tree, path_count);
    if (is_sampled || tree->count > path_count)
        call_tree_sort(tree, measure_total_slot(measure), false);
    return loaded;
}

/* The child that has all of a row's weight; 0 if there is none. */
static uint32_t only_callee(const struct lazy_tree *lazy, uint32_t row)
{
    const struct row_range children = lazy_tree_below(lazy, row, FUNCTION_CHILDREN);
    uint32_t only = 0;
    if (lazy_tree_figure(lazy, row, true) != 0)
        return 0;
    for (uint32_t child = children.first; child < children.end; child++) {
        if (!lazy_tree_has(lazy, child))
            continue;
        if (only != 0)
            return 0;
        only = child;
    }
    return only;
}

static uint32_t skip_shared_callers(const struct lazy_tree *lazy, uint32_t row)
{
    uint32_t nearest[LONE_STACK_FRAMES] = {row}; /* a ring */
    size_t count = 1;
    for (uint32_t callee; (callee = only_callee(lazy, row)) != 0;)
        row = nearest[count++ % LONE_STACK_FRAMES] = callee;
    if (lazy_tree_weight(lazy, row) > lazy_tree_figure(lazy, row, true))
        return row;
    return nearest[count < LONE_STACK_FRAMES ? 0 : count % LONE_STACK_FRAMES];
}

bool graft_functions(struct digest *digest, const struct measure *measure, struct lazy_tree *lazy,
                     struct error *error)
{
    const bool is_sampled = measure->weights == cpu_measure()->weights;
    const size_t path_count = lazy->tree.count;
    if (!lazy_tree_attach(lazy, digest, cpu_measure()->weights, DIGEST_FUNCTIONS_BY_PATH, error))
        return false;
    lazy->omits_weightless = true;
    lazy_tree_show(lazy, is_sampled ? measure : cpu_measure(), measure);
    if (!is_sampled)
        lazy_tree_show(lazy, measure_find("wait", BY_FUNCTION), measure);

    const struct row_range groups = lazy_tree_below(lazy, 0, FUNCTION_CHILDREN);
    for (uint32_t group = groups.first; group < groups.end && digest->sql.failure == NULL;
         group++) {
        const int64_t id = columns_at(lazy->rows, FUNCTION_NAME, group);
        const uint32_t path = call_tree_find(lazy->tree.nodes, path_count, id);
        const struct row_range roots = lazy_tree_below(lazy, group, FUNCTION_CHILDREN);
        for (uint32_t row = roots.first; row < roots.end; row++)
            if (lazy_tree_has(lazy, row))
                lazy_tree_append(lazy, path, skip_shared_callers(lazy, row));
    }
    if (is_sampled)
        add_up_paths(&lazy->tree, path_count);
    return lazy_tree_settle(lazy, error);
}
