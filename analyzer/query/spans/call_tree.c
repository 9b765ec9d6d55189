#include "analyzer/query/spans/call_tree.h"

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>

struct loader {
    ARRAY(struct call_node) nodes;
    struct map nodes_by_id;
    struct whole whole;
};

static void take_node(void *context, sqlite3_stmt *row)
{
    struct loader *loader = context;
    struct call_node node = {
        .id = row_number(row, 0),
        .parent = (uint32_t)map_get(&loader->nodes_by_id, (uint64_t)row_number(row, 1)),
        .name = row_text(row, 2),
        .cost = row_cost(row, 3),
        .overlaps = row_number(row, 3 + FIGURE_COUNT) == 1,
    };
    if (node.parent)
        node.depth = loader->nodes.items[node.parent].depth + 1;
    else
        whole_add(&loader->whole, &node.cost, node.overlaps);
    map_add(&loader->nodes_by_id, (uint64_t)node.id, loader->nodes.count);
    ARRAY_PUSH(&loader->nodes, node);
}

/* A path's id is greater than its parent's, so in that order parents come first. */
static bool load(sqlite3 *db, const char *sql, struct call_tree *tree, struct error *error)
{
    struct loader loader = {.whole = whole_unknown()};
    ARRAY_PUSH(&loader.nodes, call_tree_root());
    const bool loaded = rows_each(db, sql, take_node, &loader, error);
    loader.nodes.items[0].cost = whole_cost(&loader.whole);
    map_free(&loader.nodes_by_id);
    *tree = (struct call_tree){.nodes = loader.nodes.items, .count = loader.nodes.count};
    if (loaded)
        call_tree_sort(tree, FIGURE_TOTAL_DUR, false);
    else
        call_tree_free(tree);
    return loaded;
}

bool call_tree_load(sqlite3 *db, struct call_tree *tree, struct error *error)
{
    return load(db,
                "SELECT id, parent_id, name, " COST_COLUMNS ", overlaps FROM call_tree ORDER BY id",
                tree, error);
}

bool call_tree_load_passes(sqlite3 *db, struct call_tree *tree, struct error *error)
{
    /* clang-format off */
    return load(db,
                "SELECT p.path_id, min(o.path_id), (SELECT name FROM call_tree WHERE id = p.path_id),"
                " count(*), " KNOWN_SUM("p.dur") ", NULL, min(p.dur), max(p.dur), "
                KNOWN_SUM("p.alloc_bytes") ", NULL, NULL, NULL,"
                " (SELECT overlaps FROM call_tree WHERE id = p.path_id)"
                " FROM pass p LEFT JOIN pass o ON o.id = p.parent_id"
                " WHERE o.path_id IS NOT p.path_id GROUP BY 1 ORDER BY 1",
                tree, error);
    /* clang-format on */
}

struct call_node call_tree_root(void)
{
    return (struct call_node){
        .id = QUERY_UNKNOWN, .name = memory_copy_text("", 0), .cost = cost_unknown()};
}

struct call_tree call_tree_copy(const struct call_tree *tree)
{
    const struct call_tree copy = {memory_resize(NULL, tree->count, sizeof *tree->nodes),
                                   tree->count};
    for (size_t i = 0; i < tree->count; i++) {
        copy.nodes[i] = tree->nodes[i];
        copy.nodes[i].name = memory_copy_text(tree->nodes[i].name, strlen(tree->nodes[i].name));
    }
    return copy;
}

void call_tree_free(struct call_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        free(tree->nodes[i].name);
    free(tree->nodes);
    *tree = (struct call_tree){0};
}

struct order {
    const struct call_node *nodes;
    enum figure figure;
    bool ascending;
};

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct order *order = context;
    const struct call_node *a = &order->nodes[*(const uint32_t *)left];
    const struct call_node *b = &order->nodes[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    if (a->overlaps != b->overlaps)
        return a->overlaps ? 1 : -1;
    const int result = figure_order(a->cost.figures[order->figure], b->cost.figures[order->figure],
                                    order->ascending);
    return result ? result : strcmp(a->name, b->name);
}

static void link_nodes(struct call_tree *tree, size_t first, enum figure figure, bool ascending)
{
    const size_t count = tree->count - first;
    uint32_t *sorted = memory_zeroed(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (uint32_t)(first + i);
    struct order order = {tree->nodes, figure, ascending};
    qsort_r(sorted, count, sizeof *sorted, compare_nodes, &order);
    for (size_t i = count; i-- > 0;) {
        struct call_node *node = &tree->nodes[sorted[i]];
        node->next_sibling = tree->nodes[node->parent].first_child;
        tree->nodes[node->parent].first_child = sorted[i];
    }
    free(sorted);
}

void call_tree_sort(struct call_tree *tree, enum figure figure, bool ascending)
{
    for (size_t i = 0; i < tree->count; i++)
        tree->nodes[i].first_child = 0;
    link_nodes(tree, 1, figure, ascending);
}

void call_tree_sort_last(struct call_tree *tree, size_t first, enum figure figure)
{
    link_nodes(tree, first, figure, false);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend)
{
    if (descend && tree->nodes[node].first_child)
        return tree->nodes[node].first_child;
    while (node && !tree->nodes[node].next_sibling)
        node = tree->nodes[node].parent;
    return tree->nodes[node].next_sibling;
}
