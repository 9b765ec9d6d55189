#include "analyzer/query/code/graft.h"

#include "analyzer/base/memory.h"
#include "analyzer/model/function_names.h"
#include "analyzer/query/code/function_tree.h"
#include "analyzer/query/rows.h"

enum {
    LONE_STACK_FRAMES = 4 /* of a stack that shares all its callers with itself alone */
};

/* A function's node as it lies under one path. Its parent comes before it; 0 is none. */
struct shoot {
    uint32_t path, function, parent;
    uint32_t callees;
    uint32_t height; /* the frames from it to the end of its only stack; 0 if it has several */
    uint32_t node;   /* in the tree; its path's if it is left out */
    int64_t self, total;
};

struct grafter {
    struct call_tree *tree;
    struct map paths_by_id;
    struct call_tree functions;
    struct map functions_by_stack;
    ARRAY(struct shoot) shoots;
    struct map shoots_by_place; /* by path and function */
    ARRAY(uint32_t) missing;
};

static uint32_t shoot_at(struct grafter *grafter, uint32_t path, uint32_t function)
{
    uint32_t shoot = 0;
    for (; function != 0 &&
           (shoot = (uint32_t)map_get(&grafter->shoots_by_place, map_pair(path, function))) == 0;
         function = grafter->functions.nodes[function].parent)
        ARRAY_PUSH(&grafter->missing, function);
    while (grafter->missing.count > 0) {
        function = grafter->missing.items[--grafter->missing.count];
        map_add(&grafter->shoots_by_place, map_pair(path, function), grafter->shoots.count);
        grafter->shoots.items[shoot].callees++;
        ARRAY_PUSH(
            &grafter->shoots,
            (struct shoot){.path = path, .function = function, .parent = shoot, .height = 1});
        shoot = (uint32_t)grafter->shoots.count - 1;
    }
    return shoot;
}

/* A stack that is not known has the last function, which is there for that. */
static void take_weight(void *context, sqlite3_stmt *row)
{
    struct grafter *grafter = context;
    const uint64_t path = map_get(&grafter->paths_by_id, (uint64_t)row_number(row, 0));
    const uint64_t found = map_get(&grafter->functions_by_stack, (uint64_t)row_number(row, 1));
    const uint32_t index = shoot_at(grafter, (uint32_t)path,
                                    (uint32_t)(found > 1 ? found : grafter->functions.count) - 1);
    struct shoot *shoot = &grafter->shoots.items[index];
    shoot->self = figure_add(shoot->self, row_number(row, 2));
}

static bool only_passes_on(const struct shoot *shoot)
{
    return shoot->self == 0 && shoot->callees == 1;
}

static void add_up_shoots(struct grafter *grafter)
{
    for (size_t i = grafter->shoots.count - 1; i > 0; i--) {
        struct shoot *shoot = &grafter->shoots.items[i];
        struct shoot *parent = &grafter->shoots.items[shoot->parent];
        shoot->total = figure_add(shoot->total, shoot->self);
        parent->total = figure_add(parent->total, shoot->total);
        parent->height = only_passes_on(parent) && shoot->height > 0 ? shoot->height + 1 : 0;
    }
}

static void append_shoots(struct grafter *grafter, const struct measure *measure)
{
    struct call_tree *tree = grafter->tree;
    tree->nodes =
        memory_resize(tree->nodes, tree->count + grafter->shoots.count, sizeof *tree->nodes);
    for (size_t i = 1; i < grafter->shoots.count; i++) {
        struct shoot *shoot = &grafter->shoots.items[i];
        const uint32_t parent =
            shoot->parent != 0 ? grafter->shoots.items[shoot->parent].node : shoot->path;
        shoot->node = parent;
        if (parent == shoot->path && only_passes_on(shoot) &&
            (shoot->height == 0 || shoot->height > LONE_STACK_FRAMES))
            continue;
        shoot->node = (uint32_t)tree->count++;
        struct call_node *node = &tree->nodes[shoot->node];
        *node = (struct call_node){
            .id = QUERY_UNKNOWN,
            .name = memory_format("%s", grafter->functions.nodes[shoot->function].name),
            .cost = cost_unknown(),
            .is_function = true,
            .depth = parent != 0 ? tree->nodes[parent].depth + 1 : 0,
            .parent = parent,
        };
        node->cost.figures[measure_total_slot(measure)] = shoot->total;
        node->cost.figures[measure_self_slot(measure)] = shoot->self;
    }
}

static void add_up_paths(struct call_tree *tree, size_t path_count)
{
    for (size_t i = 0; i < path_count; i++)
        tree->nodes[i].cost.figures[FIGURE_OTHER] = tree->nodes[i].cost.figures[FIGURE_SELF_OTHER] =
            0;
    for (size_t i = tree->count - 1; i > 0; i--) {
        const struct call_node *node = &tree->nodes[i];
        int64_t *sums = tree->nodes[node->parent].cost.figures;
        if (node->parent >= path_count)
            continue;
        sums[FIGURE_OTHER] = figure_add(sums[FIGURE_OTHER], node->cost.figures[FIGURE_OTHER]);
        if (node->is_function)
            sums[FIGURE_SELF_OTHER] =
                figure_add(sums[FIGURE_SELF_OTHER], node->cost.figures[FIGURE_OTHER]);
    }
}

static void append_function(struct call_tree *functions, const char *name)
{
    functions->nodes =
        memory_resize(functions->nodes, functions->count + 1, sizeof *functions->nodes);
    functions->nodes[functions->count++] = (struct call_node){.name = memory_format("%s", name)};
}

bool graft_functions(sqlite3 *db, const struct measure *measure, enum graft_depth depth,
                     struct call_tree *tree, struct error *error)
{
    const struct weights *weights = measure_find("cpu", BY_FUNCTION)->weights;
    const bool is_sampled = measure->weights == weights;
    const bool is_read = depth == GRAFT_FUNCTIONS;
    const size_t path_count = tree->count;
    struct grafter grafter = {.tree = tree};
    ARRAY_PUSH(&grafter.shoots, (struct shoot){0});
    for (size_t i = 1; i < path_count; i++)
        map_add(&grafter.paths_by_id, (uint64_t)tree->nodes[i].id, i);

    bool loaded = true;
    if (is_read)
        loaded = function_tree_of_stacks(db, weights, &grafter.functions,
                                         &grafter.functions_by_stack, error);
    else
        append_function(&grafter.functions, "");
    append_function(&grafter.functions, is_read ? UNKNOWN_FUNCTION : UNREAD_FUNCTIONS);
    loaded = loaded && rows_formatted(db, take_weight, &grafter, error,
                                      "SELECT path_id, %s, %s AS weight FROM %s WHERE weight > 0",
                                      is_read ? "stack_id" : "NULL",
                                      is_sampled ? measure->weight : "cpu_dur + wait_dur",
                                      weights->views[is_read ? BY_STACK : BY_PATH]);
    add_up_shoots(&grafter);
    append_shoots(&grafter, measure);
    if (is_sampled)
        add_up_paths(tree, path_count);
    call_tree_sort(tree, measure_total_slot(measure), false);

    map_free(&grafter.paths_by_id);
    call_tree_free(&grafter.functions);
    map_free(&grafter.functions_by_stack);
    ARRAY_FREE(&grafter.shoots);
    map_free(&grafter.shoots_by_place);
    ARRAY_FREE(&grafter.missing);
    return loaded;
}
