#include "format/profile_tree.h"

enum {
    LATEST_SLOTS = 4 * PROFILE_MANY_ROWS
};

struct profile_cost profile_cost_unknown(void)
{
    struct profile_cost cost;
    for (int column = 0; column < PROFILE_COLUMNS; column++)
        cost.of[column] = -1;
    return cost;
}

static uint32_t add_node(struct profile_tree *tree, uint32_t parent, uint32_t name)
{
    const struct profile_node node = {profile_cost_unknown(), .name = name, .parent = parent};
    const uint32_t row = (uint32_t)(tree->nodes.size / sizeof node);
    if (row == 2 * PROFILE_MANY_ROWS || !buffer_reserve(&tree->nodes, sizeof node))
        return PROFILE_NO_ROW;
    buffer_put(&tree->nodes, &node, sizeof node);
    if (row != PROFILE_ROOT) {
        struct profile_node *nodes = profile_nodes(tree);
        if (nodes[parent].last_child != 0)
            nodes[nodes[parent].last_child].next = row;
        else
            nodes[parent].first_child = row;
        nodes[parent].last_child = row;
    }
    return row;
}

static uint32_t *latest_slot(const struct profile_tree *tree, uint32_t parent, uint32_t name)
{
    const struct profile_node *nodes = profile_nodes(tree);
    for (uint64_t slot = ((uint64_t)parent << 32 | name) * 0x9E3779B97F4A7C15U >> 40;; slot++) {
        uint32_t *row = &tree->latest[slot % LATEST_SLOTS];
        if (*row == 0 || (nodes[*row].parent == parent && nodes[*row].name == name))
            return row;
    }
}

static bool has_root(struct profile_tree *tree)
{
    if (tree->latest == NULL)
        tree->latest = pages_map(LATEST_SLOTS * sizeof tree->latest[0]);
    return tree->latest != NULL && (tree->nodes.size > 0 || add_node(tree, 0, 0) == PROFILE_ROOT);
}

uint32_t profile_tree_enter(struct profile_tree *tree, uint32_t parent, uint32_t name,
                            bool accumulates)
{
    uint32_t row = PROFILE_NO_ROW;
    if (parent != PROFILE_NO_ROW && has_root(tree)) {
        uint32_t *latest = latest_slot(tree, parent, name);
        const bool is_crowded = tree->nodes.size > PROFILE_MANY_ROWS * sizeof(struct profile_node);
        row = *latest != 0 && (accumulates || is_crowded) ? *latest : add_node(tree, parent, name);
        if (row != PROFILE_NO_ROW)
            *latest = row;
    }
    tree->calls_left_out += row == PROFILE_NO_ROW;
    return row;
}

static void add_known(int64_t *sum, int64_t value)
{
    if (value >= 0 && __builtin_add_overflow(*sum < 0 ? 0 : *sum, value, sum))
        *sum = INT64_MAX;
}

void profile_tree_add(struct profile_tree *tree, uint32_t row, const struct profile_cost *cost)
{
    if (row == PROFILE_NO_ROW || row == PROFILE_ROOT)
        return;
    struct profile_node *nodes = profile_nodes(tree);
    for (int column = 0; column < PROFILE_RETAINED; column++)
        add_known(&nodes[row].cost.of[column], cost->of[column]);
    if (cost->of[PROFILE_RETAINED] >= 0)
        nodes[row].cost.of[PROFILE_RETAINED] = cost->of[PROFILE_RETAINED];
    for (; cost->of[PROFILE_TASK_TIME] >= 0 && row != PROFILE_ROOT; row = nodes[row].parent) {
        for (int column = PROFILE_TASK_TIME; column < PROFILE_COLUMNS; column++)
            add_known(&nodes[row].cost.of[column], cost->of[column]);
    }
}

void profile_tree_release(struct profile_tree *tree)
{
    buffer_release(&tree->nodes);
    pages_unmap(tree->latest, LATEST_SLOTS * sizeof tree->latest[0]);
    *tree = (struct profile_tree){0};
}
