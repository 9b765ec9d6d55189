#include "analyzer/query/code/function_tree.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"

#include <string.h>

struct loader {
    ARRAY(struct call_node) nodes;
    struct intern_table names;
    struct map children;       /* by parent and name */
    struct map nodes_by_stack; /* indexes plus one */
    enum figure slots[2];      /* for the weights */
};

static uint32_t child_named(struct loader *loader, uint32_t parent, const char *name)
{
    const uint64_t key = map_pair(parent, intern(&loader->names, name, strlen(name)));
    if (map_add(&loader->children, key, loader->nodes.count)) {
        const struct call_node node = {
            .id = QUERY_UNKNOWN,
            .name = memory_format("%s", name),
            .cost = cost_unknown(),
            .is_function = true,
            .depth = parent != 0 ? loader->nodes.items[parent].depth + 1 : 0,
            .parent = parent,
        };
        ARRAY_PUSH(&loader->nodes, node);
    }
    return (uint32_t)map_get(&loader->children, key);
}

/* A stack has a row for each function that is inlined at its address, outermost first. */
static void take_frame(void *context, sqlite3_stmt *row)
{
    struct loader *loader = context;
    const uint64_t stack = (uint64_t)row_number(row, 0);
    uint64_t above = map_get(&loader->nodes_by_stack, stack);
    if (above == 0)
        above = map_get(&loader->nodes_by_stack, (uint64_t)row_number(row, 1));
    uint32_t node = above != 0 ? (uint32_t)above - 1 : 0;
    const char *name = (const char *)sqlite3_column_text(row, 2);
    if (name != NULL)
        node = child_named(loader, node, name);
    map_remove(&loader->nodes_by_stack, stack);
    map_add(&loader->nodes_by_stack, stack, node + 1);
}

static void add_figure(struct call_node *node, enum figure figure, int64_t amount)
{
    node->cost.figures[figure] = figure_add(node->cost.figures[figure], amount);
}

static void take_weights(void *context, sqlite3_stmt *row)
{
    struct loader *loader = context;
    const uint64_t found = map_get(&loader->nodes_by_stack, (uint64_t)row_number(row, 0));
    const uint32_t index = found > 1 ? (uint32_t)found - 1 : child_named(loader, 0, "(unknown)");
    for (int column = 1; column < sqlite3_column_count(row); column++)
        add_figure(&loader->nodes.items[index], loader->slots[column - 1], row_number(row, column));
}

/* Children come after their parents. */
static void add_up(struct call_tree *tree, const struct measure *measure)
{
    const enum figure self = measure_self_slot(measure);
    const enum figure total = measure_total_slot(measure);
    for (size_t i = tree->count - 1; i > 0; i--) {
        struct call_node *node = &tree->nodes[i];
        add_figure(node, self, 0);
        add_figure(node, total, node->cost.figures[self]);
        add_figure(&tree->nodes[node->parent], total, node->cost.figures[total]);
    }
}

static bool load_frames(sqlite3 *db, const struct weights *weights, struct loader *loader,
                        struct error *error)
{
    ARRAY_PUSH(&loader->nodes, call_tree_root());
    char *frames = stacks_frames_query(weights);
    const bool loaded = rows_each(db, frames, take_frame, loader, error);
    sqlite3_free(frames);
    return loaded;
}

bool function_tree_of_stacks(sqlite3 *db, const struct weights *weights, struct call_tree *tree,
                             struct map *nodes_by_stack, struct error *error)
{
    struct loader loader = {0};
    const bool loaded = load_frames(db, weights, &loader, error);
    intern_free(&loader.names);
    map_free(&loader.children);
    *tree = (struct call_tree){.nodes = loader.nodes.items, .count = loader.nodes.count};
    *nodes_by_stack = loader.nodes_by_stack;
    return loaded;
}

bool function_tree_load(sqlite3 *db, const struct measure *measure, struct call_tree *tree,
                        struct error *error)
{
    const struct weights *weights = measure->weights;
    const struct measure *companion = measure_companion(measure);
    const bool has_both = measure_is_rolled_up(companion);
    struct loader loader = {.slots = {measure_self_slot(measure), measure_self_slot(companion)}};
    const bool loaded =
        load_frames(db, weights, &loader, error) &&
        rows_formatted(db, take_weights, &loader, error, "SELECT stack_id, %s%s%s FROM %s WHERE %s",
                       measure->weight, has_both ? ", " : "", has_both ? companion->weight : "",
                       weights->views[BY_STACK], weights->usual_rows);
    intern_free(&loader.names);
    map_free(&loader.children);
    map_free(&loader.nodes_by_stack);
    *tree = (struct call_tree){.nodes = loader.nodes.items, .count = loader.nodes.count};
    add_up(tree, measure);
    if (has_both)
        add_up(tree, companion);
    call_tree_sort(tree, measure_total_slot(measure), false);
    if (!loaded)
        call_tree_free(tree);
    return loaded;
}
