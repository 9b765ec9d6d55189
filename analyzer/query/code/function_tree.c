#include "analyzer/query/code/function_tree.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"

#include <string.h>

struct loader {
    ARRAY(struct call_node) nodes;
    struct intern_table names;
    struct map children;       /* by parent and name */
    struct map nodes_by_stack; /* indexes plus one */
};

static uint32_t child_named(struct loader *loader, uint32_t parent, const char *name)
{
    const uint64_t key = map_pair(parent, intern(&loader->names, name, strlen(name)));
    if (map_add(&loader->children, key, loader->nodes.count)) {
        const struct call_node node = {
            .id = QUERY_UNKNOWN,
            .name = memory_format("%s", name),
            .cost = cost_unknown(),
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

static void take_allocations(void *context, sqlite3_stmt *row)
{
    struct loader *loader = context;
    const uint64_t found = map_get(&loader->nodes_by_stack, (uint64_t)row_number(row, 0));
    const uint32_t index = found > 1 ? (uint32_t)found - 1 : child_named(loader, 0, "(unknown)");
    add_figure(&loader->nodes.items[index], FIGURE_SELF_ALLOC_BYTES, row_number(row, 1));
    add_figure(&loader->nodes.items[index], FIGURE_SELF_ALLOC_COUNT, row_number(row, 2));
}

/* Children come after their parents. */
static void add_up(struct call_tree *tree, enum figure self, enum figure total)
{
    for (size_t i = tree->count - 1; i > 0; i--) {
        struct call_node *node = &tree->nodes[i];
        add_figure(node, self, 0);
        add_figure(node, total, node->cost.figures[self]);
        add_figure(&tree->nodes[node->parent], total, node->cost.figures[total]);
    }
}

bool function_tree_load(sqlite3 *db, struct call_tree *tree, struct error *error)
{
    struct loader loader = {0};
    ARRAY_PUSH(&loader.nodes, call_tree_root());
    const bool loaded =
        rows_each(db,
                  "SELECT s.id, caller_id, CASE WHEN NOT is_allocator THEN function END"
                  " FROM " FRAMES_OF_BLOCKS " ORDER BY 1, position DESC",
                  take_frame, &loader, error) &&
        rows_each(db,
                  "SELECT stack_id, alloc_bytes, alloc_count FROM stack_alloc WHERE " NOT_MAPPED,
                  take_allocations, &loader, error);
    intern_free(&loader.names);
    map_free(&loader.children);
    map_free(&loader.nodes_by_stack);
    *tree = (struct call_tree){.nodes = loader.nodes.items, .count = loader.nodes.count};
    add_up(tree, FIGURE_SELF_ALLOC_BYTES, FIGURE_ALLOC_BYTES);
    add_up(tree, FIGURE_SELF_ALLOC_COUNT, FIGURE_ALLOC_COUNT);
    call_tree_sort(tree, FIGURE_ALLOC_BYTES, false);
    if (!loaded)
        call_tree_free(tree);
    return loaded;
}
