#include "analyzer/query/spans/pivot.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"

#include <string.h>

/* By node: its name's number, and whether no node above it has that name. */
struct names {
    struct intern_table table;
    uint32_t *ids;
    bool *outermost;
};

static struct names names_of(const struct call_tree *tree)
{
    struct names names = {.ids = memory_zeroed(tree->count, sizeof *names.ids),
                          .outermost = memory_zeroed(tree->count, sizeof *names.outermost)};
    uint32_t *open_counts = memory_zeroed(tree->count + 1, sizeof *open_counts);
    uint32_t previous = 0;
    for (uint32_t node = 0; (node = call_tree_next(tree, node, true)) != 0; previous = node) {
        for (; previous != tree->nodes[node].parent; previous = tree->nodes[previous].parent)
            open_counts[names.ids[previous]]--;
        const char *name = tree->nodes[node].name;
        names.ids[node] = intern(&names.table, name, strlen(name));
        names.outermost[node] = open_counts[names.ids[node]]++ == 0;
    }
    free(open_counts);
    return names;
}

static void names_free(struct names *names)
{
    intern_free(&names->table);
    free(names->ids);
    free(names->outermost);
}

static void add_other(const struct measure *measure, struct cost *sum, enum figure figure,
                      const struct cost *part)
{
    sum->figures[figure] = measure_add(measure, sum->figures[figure], part->figures[figure]);
}

void pivot_fill_ranking(const struct call_tree *tree, const struct measure *measure,
                        struct ranking *ranking)
{
    struct names names = names_of(tree);
    size_t *rows = memory_zeroed(tree->count + 1, sizeof *rows); /* by name, from 1 */
    for (size_t i = 0; i < ranking->count; i++) {
        const char *name = ranking->rows[i].name;
        rows[intern_find(&names.table, name, strlen(name))] = i + 1;
        int64_t *figures = ranking->rows[i].cost.figures;
        figures[FIGURE_OTHER] = figures[FIGURE_SELF_OTHER] = QUERY_UNKNOWN;
    }
    for (size_t node = 1; node < tree->count; node++) {
        if (rows[names.ids[node]] == 0)
            continue;
        struct cost *sum = &ranking->rows[rows[names.ids[node]] - 1].cost;
        add_other(measure, sum, FIGURE_SELF_OTHER, &tree->nodes[node].cost);
        /* In a tree a plain span stands for the passes inside it; by name it measured nothing. */
        if (names.outermost[node] &&
            (measure->origin != FROM_PASSES ||
             tree->nodes[node].cost.figures[FIGURE_SELF_OTHER] != QUERY_UNKNOWN))
            add_other(measure, sum, FIGURE_OTHER, &tree->nodes[node].cost);
    }
    free(rows);
    names_free(&names);
}

static void add_cost(const struct measure *measure, struct cost *sum, const struct cost *part)
{
    cost_add(sum, part);
    if (!measure_is_rolled_up(measure)) {
        add_other(measure, sum, FIGURE_OTHER, part);
        add_other(measure, sum, FIGURE_SELF_OTHER, part);
    }
}

static const enum figure totals_and_selves[][2] = {
    {FIGURE_TOTAL_DUR, FIGURE_SELF_DUR},
    {FIGURE_ALLOC_BYTES, FIGURE_SELF_ALLOC_BYTES},
    {FIGURE_ALLOC_COUNT, FIGURE_SELF_ALLOC_COUNT},
    {FIGURE_OTHER, FIGURE_SELF_OTHER},
};

void pivot_add_own(const struct measure *measure, struct cost *sum, const struct cost *part)
{
    struct cost own = *part;
    for (size_t i = 0; i < COUNT_OF(totals_and_selves); i++)
        own.figures[totals_and_selves[i][0]] = own.figures[totals_and_selves[i][1]];
    own.figures[FIGURE_MIN_DUR] = own.figures[FIGURE_MAX_DUR] = QUERY_UNKNOWN;
    add_cost(measure, sum, &own);
}

/* For a node inside another that is counted already. */
static struct cost without_totals(struct cost cost)
{
    for (size_t i = 0; i < COUNT_OF(totals_and_selves); i++)
        cost.figures[totals_and_selves[i][0]] = QUERY_UNKNOWN;
    return cost;
}

struct tally {
    ARRAY(struct ranking_row) rows;
    struct map rows_by_name;
    uint32_t *open_counts; /* by name: how many of the nodes above were counted under it */
};

static void tally_add(struct tally *tally, const struct measure *measure, uint32_t name_id,
                      const char *name, const struct cost *cost)
{
    if (map_add(&tally->rows_by_name, name_id, tally->rows.count + 1))
        ARRAY_PUSH(&tally->rows,
                   (struct ranking_row){.name = memory_format("%s", name), .cost = cost_unknown()});
    const struct cost part = tally->open_counts[name_id]++ == 0 ? *cost : without_totals(*cost);
    add_cost(measure, &tally->rows.items[map_get(&tally->rows_by_name, name_id) - 1].cost, &part);
}

/* The node that names the edge from `node`'s parent to it; 0 unless its other end is `wanted`. */
static uint32_t far_end(const struct call_tree *tree, const struct names *names, uint32_t node,
                        uint32_t wanted, bool callers)
{
    const uint32_t parent = tree->nodes[node].parent;
    if (parent == 0 || names->ids[callers ? node : parent] != wanted)
        return 0;
    return callers ? parent : node;
}

static struct ranking rank_edges(const struct call_tree *tree, const struct measure *measure,
                                 const struct names *names, uint32_t wanted, bool callers)
{
    struct tally tally = {.open_counts = memory_zeroed(tree->count + 1, sizeof(uint32_t))};
    uint32_t previous = 0;
    for (uint32_t node = 0; (node = call_tree_next(tree, node, true)) != 0; previous = node) {
        for (; previous != tree->nodes[node].parent; previous = tree->nodes[previous].parent) {
            const uint32_t left = far_end(tree, names, previous, wanted, callers);
            tally.open_counts[names->ids[left]] -= left != 0;
        }
        const uint32_t other = far_end(tree, names, node, wanted, callers);
        if (other != 0)
            tally_add(&tally, measure, names->ids[other], tree->nodes[other].name,
                      &tree->nodes[node].cost);
    }
    free(tally.open_counts);
    map_free(&tally.rows_by_name);
    return (struct ranking){
        .rows = tally.rows.items, .count = tally.rows.count, .whole = cost_unknown()};
}

void pivot_neighbours(const struct call_tree *tree, const struct measure *measure, const char *name,
                      struct neighbours *neighbours)
{
    struct names names = names_of(tree);
    const uint32_t wanted = intern_find(&names.table, name, strlen(name));
    neighbours->callers = rank_edges(tree, measure, &names, wanted, true);
    neighbours->callees = rank_edges(tree, measure, &names, wanted, false);
    for (size_t node = 1; node < tree->count; node++) {
        if (names.ids[node] != wanted)
            continue;
        const struct cost *cost = &tree->nodes[node].cost;
        const struct cost part = names.outermost[node] ? *cost : without_totals(*cost);
        add_cost(measure, &neighbours->callers.whole, &part);
    }
    names_free(&names);
}

void neighbours_free(struct neighbours *neighbours)
{
    ranking_free(&neighbours->callers);
    ranking_free(&neighbours->callees);
}
