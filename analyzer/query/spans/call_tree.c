#include "analyzer/query/spans/call_tree.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>

struct loader {
    ARRAY(struct call_node) nodes;
    struct whole whole;
};

uint32_t call_tree_find(const struct call_node *nodes, size_t count, int64_t id)
{
    if (id > 0 && (uint64_t)id < count && nodes[id].id == id)
        return (uint32_t)id;
    size_t low = 1;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (nodes[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && nodes[low].id == id ? (uint32_t)low : 0;
}

static void take_node(void *context, sqlite3_stmt *row)
{
    struct loader *loader = context;
    struct call_node node = {
        .id = row_number(row, 0),
        .parent = call_tree_find(loader->nodes.items, loader->nodes.count, row_number(row, 1)),
        .name = row_text(row, 2),
        .cost = row_cost(row, 3),
        .overlaps = row_number(row, 3 + FIGURE_COUNT) == 1,
    };
    if (node.parent)
        node.depth = loader->nodes.items[node.parent].depth + 1;
    else
        whole_add(&loader->whole, &node.cost, node.overlaps);
    ARRAY_PUSH(&loader->nodes, node);
}

/* A path's id is greater than its parent's, so in that order parents come first. */
static bool load(sqlite3 *db, const char *sql, struct call_tree *tree, struct error *error)
{
    struct loader loader = {.whole = whole_unknown()};
    ARRAY_PUSH(&loader.nodes, call_tree_root());
    const bool loaded = rows_each(db, sql, take_node, &loader, error);
    loader.nodes.items[0].cost = whole_cost(&loader.whole);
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
    if (a->overlaps != b->overlaps)
        return a->overlaps ? 1 : -1;
    const int result = figure_order(a->cost.figures[order->figure], b->cost.figures[order->figure],
                                    order->ascending);
    return result ? result : strcmp(a->name, b->name);
}

/* Only siblings are compared: first they are linked as they come, and then each row of them anew.
 */
static void link_nodes(struct call_tree *tree, size_t first, enum figure figure, bool ascending)
{
    struct call_node *nodes = tree->nodes;
    ARRAY(uint32_t) parents = {0};
    for (size_t i = tree->count; i-- > first;) {
        struct call_node *parent = &nodes[nodes[i].parent];
        if (parent->first_child == 0)
            ARRAY_PUSH(&parents, nodes[i].parent);
        nodes[i].next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
    uint32_t *siblings = memory_resize(NULL, tree->count - first + 1, sizeof *siblings);
    struct order order = {nodes, figure, ascending};
    for (size_t i = 0; i < parents.count; i++) {
        uint32_t *link = &nodes[parents.items[i]].first_child;
        size_t count = 0;
        for (uint32_t node = *link; node != 0; node = nodes[node].next_sibling)
            siblings[count++] = node;
        qsort_r(siblings, count, sizeof *siblings, compare_nodes, &order);
        for (size_t at = 0; at < count; link = &nodes[siblings[at++]].next_sibling)
            *link = siblings[at];
        *link = 0;
    }
    free(siblings);
    ARRAY_FREE(&parents);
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
