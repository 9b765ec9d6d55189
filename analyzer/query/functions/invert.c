#include "analyzer/query/functions/invert.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/spans/pivot.h"

enum {
    MAX_INVERTED_NODES = 200000,
    MAX_INVERTING_STEPS = 4000000,
    STEPS_BETWEEN_QUESTIONS = 65536,
};

/* An own cost on its way up through its callers, one level in each round. The upright tree's nodes
 * are numbered as they are, and the digest's rows after them. */
struct climber {
    uint32_t origin, caller, inverted;
};

struct inverter {
    const struct lazy_tree *lazy;
    const struct measure *measure;
    struct intern_table names;
    uint32_t *node_names, *digest_names; /* their numbers in `names` */
    uint32_t *row_parents;
    ARRAY(struct climber) climbers;
    ARRAY(struct call_node) nodes;
    struct map children; /* by parent and name */
};

static void add_rows(struct inverter *inverter, uint32_t parent, uint32_t row)
{
    const struct lazy_tree *lazy = inverter->lazy;
    const struct row_range children = lazy_tree_below(lazy, row, FUNCTION_CHILDREN);
    for (uint32_t child = children.first; child < children.end; child++) {
        if (inverter->row_parents[child] != 0 || !lazy_tree_has(lazy, child))
            continue;
        const uint32_t number = (uint32_t)lazy->tree.count + child;
        inverter->row_parents[child] = parent;
        ARRAY_PUSH(&inverter->climbers, (struct climber){number, number, 0});
    }
}

static void place_climbers(struct inverter *inverter)
{
    const struct lazy_tree *lazy = inverter->lazy;
    const size_t count = lazy->tree.count;
    const size_t rows = lazy->digest != NULL ? lazy->rows->rows : 0;
    inverter->node_names = memory_zeroed(count, sizeof(uint32_t));
    inverter->row_parents = memory_zeroed(rows + 1, sizeof(uint32_t));
    inverter->digest_names =
        memory_zeroed(rows > 0 ? lazy->digest->names.texts.count + 1 : 1, sizeof(uint32_t));
    inverter->climbers.capacity = count + rows;
    inverter->climbers.items = memory_resize(NULL, count + rows, sizeof(struct climber));
    for (uint32_t node = 1; node < count; node++) {
        const char *name = lazy->tree.nodes[node].name;
        inverter->node_names[node] = intern(&inverter->names, name, strlen(name));
        ARRAY_PUSH(&inverter->climbers, (struct climber){node, node, 0});
    }
    for (uint32_t node = 1; node < count; node++)
        if (lazy->tree.nodes[node].unread != 0)
            add_rows(inverter, node, lazy->tree.nodes[node].unread);
    for (uint32_t row = 0; row < rows; row++)
        if (inverter->row_parents[row] != 0)
            add_rows(inverter, (uint32_t)count + row, row);
}

static uint32_t name_of_row(struct inverter *inverter, uint32_t row)
{
    const uint32_t name = lazy_tree_name(inverter->lazy, row);
    const struct interned_text *text = &inverter->lazy->digest->names.texts.items[name - 1];
    if (inverter->digest_names[name] == 0)
        inverter->digest_names[name] = intern(&inverter->names, text->text, text->size);
    return inverter->digest_names[name];
}

static void charge(const struct inverter *inverter, uint32_t origin, struct cost *sum)
{
    const struct lazy_tree *lazy = inverter->lazy;
    if (origin < lazy->tree.count) {
        pivot_add_own(inverter->measure, sum, &lazy->tree.nodes[origin].cost);
        return;
    }
    const int64_t self = lazy_tree_figure(lazy, origin - (uint32_t)lazy->tree.count, true);
    const struct shown_figure *shown = lazy->shown;
    sum->figures[shown->total] = figure_add(sum->figures[shown->total], self);
    sum->figures[shown->self] = figure_add(sum->figures[shown->self], self);
}

static void climb(struct inverter *inverter, struct climber *climber, uint32_t depth)
{
    const struct call_tree *tree = &inverter->lazy->tree;
    const struct call_node *node =
        climber->caller < tree->count ? &tree->nodes[climber->caller] : NULL;
    const uint32_t row = climber->caller - (uint32_t)tree->count;
    const uint32_t name =
        node != NULL ? inverter->node_names[climber->caller] : name_of_row(inverter, row);
    const uint64_t key = map_pair(climber->inverted, name);
    uint32_t inverted = (uint32_t)map_get(&inverter->children, key);
    if (inverted == 0) {
        inverted = (uint32_t)inverter->nodes.count;
        map_add(&inverter->children, key, inverted);
        ARRAY_PUSH(
            &inverter->nodes,
            (struct call_node){.name = memory_format("%s", intern_text(&inverter->names, name)),
                               .cost = cost_unknown(),
                               .is_function = node == NULL || node->is_function,
                               .depth = depth,
                               .parent = climber->inverted});
    }
    charge(inverter, climber->origin, &inverter->nodes.items[inverted].cost);
    climber->inverted = inverted;
    climber->caller = node != NULL ? node->parent : inverter->row_parents[row];
}

/* False if it is cancelled. */
static bool climb_once(struct inverter *inverter, uint32_t depth, bool (*go_on)(void))
{
    struct climber *climbers = inverter->climbers.items;
    size_t kept = 0;
    for (size_t index = 0; index < inverter->climbers.count; index++) {
        if (index % STEPS_BETWEEN_QUESTIONS == 0 && !go_on())
            return false;
        climb(inverter, &climbers[index], depth);
        if (climbers[index].caller != 0)
            climbers[kept++] = climbers[index];
    }
    inverter->climbers.count = kept;
    return true;
}

bool invert_tree(const struct lazy_tree *lazy, const struct measure *measure,
                 struct inversion *inversion, struct error *error)
{
    struct inverter inverter = {.lazy = lazy, .measure = measure};
    ARRAY_PUSH(&inverter.nodes, call_tree_root());
    inverter.nodes.items[0].cost = lazy->tree.nodes[0].cost;
    place_climbers(&inverter);
    bool goes_on = true;
    size_t steps = 0;
    for (uint32_t depth = 0;
         goes_on && inverter.climbers.count > 0 &&
         (depth < 2 || (inverter.nodes.count < MAX_INVERTED_NODES && steps < MAX_INVERTING_STEPS));
         depth++) {
        steps += inverter.climbers.count;
        goes_on = climb_once(&inverter, depth, inversion->go_on);
    }
    inversion->is_whole = inverter.climbers.count == 0;
    inversion->tree = (struct call_tree){inverter.nodes.items, inverter.nodes.count};
    intern_free(&inverter.names);
    free(inverter.node_names);
    free(inverter.digest_names);
    free(inverter.row_parents);
    ARRAY_FREE(&inverter.climbers);
    map_free(&inverter.children);
    call_tree_sort(&inversion->tree, FIGURE_TOTAL_DUR, false);
    return (lazy->digest == NULL || digest_check(lazy->digest, error)) &&
           (goes_on || error_set(error, "cancelled"));
}
