#include "analyzer/export/flame_layout.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/cost.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    NARROWEST_LABELLED = 32, /* one part in this many */
    LEVELS_PAST_LABELS = 4,
    LEVELS_ALWAYS_SHOWN = 20,
};

struct place {
    double weight;
    double next_left; /* of its next callee */
    bool is_shown;
    struct flame_box rest; /* its callees that are too narrow */
};

struct planner {
    const struct flame_tree *tree;
    struct place *places; /* by node */
    uint32_t last_level;
    struct flame_layout layout;
};

static void weigh(const struct planner *planner)
{
    for (size_t i = planner->tree->nodes.count; i-- > 1;) {
        const struct flame_node *node = &planner->tree->nodes.items[i];
        struct place *place = &planner->places[i];
        place->weight += (double)MAX(node->self[FLAME_NEW], node->self[FLAME_OLD]);
        /* Means of several runs are rounded down, so the parts may fall short of their total. */
        place->weight =
            fmax(place->weight, (double)MAX(node->total[FLAME_NEW], node->total[FLAME_OLD]));
        planner->places[node->parent].weight += place->weight;
    }
}

/* Widest first, and a caller before its callees. */
static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct planner *planner = context;
    const uint32_t first = *(const uint32_t *)left;
    const uint32_t second = *(const uint32_t *)right;
    const double lead = planner->places[first].weight - planner->places[second].weight;
    const struct flame_node *nodes = planner->tree->nodes.items;
    if (lead != 0)
        return lead > 0 ? -1 : 1;
    if (nodes[first].depth != nodes[second].depth)
        return nodes[first].depth < nodes[second].depth ? -1 : 1;
    return first < second ? -1 : first > second;
}

static void add_box(struct planner *planner, struct flame_box box, struct place *caller)
{
    box.left = caller->next_left;
    caller->next_left += box.width;
    ARRAY_PUSH(&planner->layout.boxes, box);
    planner->layout.depth = MAX(planner->layout.depth, box.depth);
}

/* Long trails of frames too narrow for a name would take most of the height and tell nothing. */
static uint32_t last_level(const struct planner *planner)
{
    uint32_t level = LEVELS_ALWAYS_SHOWN;
    for (size_t i = 1; i < planner->tree->nodes.count; i++)
        if (planner->places[i].weight * NARROWEST_LABELLED >= planner->places[0].weight)
            level = MAX(level, planner->tree->nodes.items[i].depth + LEVELS_PAST_LABELS);
    return MIN(level, FLAME_MOST_DEPTH);
}

static void show_widest(struct planner *planner)
{
    const struct flame_node *nodes = planner->tree->nodes.items;
    const double whole = planner->places[0].weight;
    ARRAY(uint32_t) order = {0};
    ARRAY_PUSH(&order, 0);
    for (uint32_t i = 1; i < planner->tree->nodes.count; i++)
        if (nodes[i].depth <= planner->last_level &&
            planner->places[i].weight * FLAME_NARROWEST >= whole)
            ARRAY_PUSH(&order, i);
    qsort_r(order.items, order.count, sizeof *order.items, compare_nodes, planner);
    for (size_t i = 0; i < MIN(order.count, FLAME_MOST_FRAMES); i++) {
        const struct flame_node *node = &nodes[order.items[i]];
        struct place *place = &planner->places[order.items[i]];
        struct flame_box box = {order.items[i], .depth = node->depth,
                                .width = place->weight / whole};
        memcpy(box.total, node->total, sizeof box.total);
        add_box(planner, box, &planner->places[node->parent]);
        place->next_left = ARRAY_LAST(&planner->layout.boxes)->left;
        place->is_shown = true;
    }
    ARRAY_FREE(&order);
}

static void fold_rest(struct planner *planner)
{
    const struct flame_tree *tree = planner->tree;
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct flame_node *node = &tree->nodes.items[i];
        if (planner->places[i].is_shown || planner->places[i].weight == 0)
            continue;
        const bool is_too_deep =
            node->depth > FLAME_MOST_DEPTH && planner->last_level == FLAME_MOST_DEPTH;
        ++*(is_too_deep ? &planner->layout.too_deep : &planner->layout.too_narrow);
        struct flame_box *rest = &planner->places[node->parent].rest;
        rest->node = node->parent;
        rest->depth = node->depth;
        rest->folded++;
        rest->width += planner->places[i].weight / planner->places[0].weight;
        for (int side = 0; side < FLAME_SIDES; side++)
            rest->total[side] = figure_add(rest->total[side], node->total[side]);
    }
    for (struct place *place = planner->places; place < planner->places + tree->nodes.count;
         place++)
        if (place->is_shown && place->rest.width * FLAME_NARROWEST >= 1)
            add_box(planner, place->rest, place);
}

struct flame_layout flame_layout_of(const struct flame_tree *tree)
{
    struct planner planner = {tree,
                              .places = memory_zeroed(tree->nodes.count, sizeof *planner.places)};
    weigh(&planner);
    planner.last_level = last_level(&planner);
    if (planner.places[0].weight > 0) {
        show_widest(&planner);
        fold_rest(&planner);
    }
    free(planner.places);
    return planner.layout;
}
