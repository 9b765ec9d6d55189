/* The pass tree: as it ran and down into its functions, with the profiler's columns, or upside
 * down. */
#include <string.h>

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/query/code/time_facts.h"
#include "analyzer/query/functions/invert.h"
#include "analyzer/query/spans/pivot.h"
#include "tui/list/lazy.h"
#include "tui/list/tree.h"
#include "tui/stacks.h"
#include "tui/terminal/busy.h"

enum mode {
    MODE_PLAIN,
    MODE_PROFILER,
    MODE_INVERTED,
};

struct state {
    enum mode mode;
    bool wants_functions; /* in time too; they take another reading */
};

struct passes {
    struct lazy_tree lazy;
    int64_t *values; /* for each node its figures, then the profiler's columns */
};

enum {
    ACTION_INVERT = ACTION_OWN,
    ACTION_PROFILER,
    ACTION_CALLS,
};

static const struct binding keys[] = {
    {ACTION_INVERT,
     {'v'},
     .help = "invert the tree: self costs, then their callers",
     .label = "invert"},
    {ACTION_CALLS, {'t'}, .help = "its callers, callees and slowest calls, in Top"},
    {ACTION_PROFILER, {'p'}, .help = "the profiler's columns: CPU, collections, heap and tasks"},
    {0},
};

/* A narrow screen has room for the first three. */
static const char *const profiler_columns[] = {
    "top-heap", "abs-top-heap",  "cpu",       "gc",       "idle",
    "user",     "retained-heap", "task-time", "task-cpu", "task-alloc"};

static bool add_profiler_columns(sqlite3 *db, struct view *view, struct error *error)
{
    struct passes *passes = view->data;
    struct call_tree *tree = &passes->lazy.tree;
    struct list *list = &view->list;
    const size_t stride = FIGURE_SLOTS + COUNT_OF(profiler_columns);
    passes->values = memory_zeroed(tree->count, stride * sizeof *passes->values);
    for (size_t i = 0; i < tree->count; i++)
        list->items[i].values =
            memcpy(passes->values + i * stride, tree->nodes[i].cost.figures, sizeof(struct cost));

    list->column_count = 1;
    list->columns[0].whole = 0; /* the bars yield to the figures */
    list->favours_columns = true;
    if (list->columns[0].slot != FIGURE_ALLOC_BYTES)
        list_add_column(list, (struct column){"alloc", FIGURE_ALLOC_BYTES, .unit = UNIT_BYTES});
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(profiler_columns); i++) {
        const struct measure *measure = measure_find(profiler_columns[i], BY_PATH);
        const size_t slot = FIGURE_SLOTS + i;
        enum origin origin;
        if (!measure_origin(db, measure, &origin, error))
            return false;
        const bool given = origin == FROM_PASSES || origin == FROM_TASKS;
        found |= given;
        if (!given || strcmp(measure->name, list->columns[0].heading) == 0)
            continue;
        if (!measure_fill_tree(db, measure, tree, error))
            return false;
        for (size_t node = 0; node < tree->count; node++)
            passes->values[node * stride + slot] = tree->nodes[node].cost.figures[FIGURE_OTHER];
        list_add_column(list, (struct column){measure->name, slot, .unit = measure->unit});
    }
    if (!found)
        view->advice = "This input has no passes, which are the spans that measure CPU time and "
                       "the heap. To get them, begin the outer spans with "
                       "passtrace_pass_begin().\n\np leads back.";
    return true;
}

static bool fill_inverted(struct view *view, struct lazy_tree *lazy, const struct measure *measure,
                          struct error *error)
{
    struct call_tree *tree = &lazy->tree;
    const bool has_functions = tree->nodes[tree->count - 1].is_function;
    /* Functions have all that their pass spent itself. */
    for (size_t i = 1; i < tree->count; i++) {
        struct call_node *parent = &tree->nodes[tree->nodes[i].parent];
        if (tree->nodes[i].is_function && !parent->is_function)
            parent->cost.figures[measure_self_slot(measure)] = 0;
    }
    struct inversion inversion = {.go_on = busy_go_on};
    const bool is_inverted = invert_tree(lazy, measure, &inversion, error);
    const bool whole = inversion.is_whole;
    lazy_tree_free(lazy);
    *tree = inversion.tree;
    if (!is_inverted)
        return false;
    /* Its total is its self, which is then the one column of the two. */
    int64_t *sums = tree->nodes[0].cost.figures;
    sums[measure_self_slot(measure)] = sums[measure_total_slot(measure)];
    tree_fill(view, tree, measure, measure_self_slot(measure), NULL);
    if (has_functions)
        view->list.name_heading =
            whole ? "function, then its callers" : "function, then its nearest callers";
    else
        view->list.name_heading =
            whole ? "pass, then its callers" : "pass, then its nearest callers";
    return true;
}

/* As in the report, a shell or a compiler's driver must not outrank the spans that work. */
static bool set_idle_lives_aside(sqlite3 *db, struct call_tree *tree, struct error *error)
{
    idle_lives lives;
    const bool loaded = idle_lives_load(db, &lives, error);
    struct map idle = {0};
    for (size_t i = 0; i < lives.count; i++)
        map_add(&idle, (uint64_t)lives.items[i].path_id, 1);
    for (size_t i = 1; i < tree->count; i++) {
        struct call_node *node = &tree->nodes[i];
        struct call_node *parent = &tree->nodes[node->parent];
        if (node->is_function)
            continue;
        node->is_idle =
            node->parent == 0 && !node->overlaps && map_get(&idle, (uint64_t)node->id) != 0;
        parent->is_idle = false;
    }
    for (size_t i = 1; i < tree->count; i++) {
        struct call_node *node = &tree->nodes[i];
        if (node->is_function)
            node->is_idle = tree->nodes[node->parent].is_idle;
        else if (node->is_idle)
            tree->nodes[0].cost.figures[FIGURE_TOTAL_DUR] -= node->cost.figures[FIGURE_TOTAL_DUR];
    }
    map_free(&idle);
    idle_lives_free(&lives);
    return loaded;
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    const struct state *state = view->state;
    const enum mode mode = state->mode;
    struct passes *passes = view->data = memory_zeroed(1, sizeof *passes);
    const bool is_sampled = measure_is_sampled(app->measure);
    if (!(mode == MODE_PLAIN || (mode == MODE_INVERTED && is_sampled)
              ? stacks_load_under_passes(app, is_sampled || state->wants_functions, &passes->lazy,
                                         error)
              : measure_load_tree(app, &passes->lazy.tree, error)))
        return false;
    if (mode == MODE_INVERTED)
        return fill_inverted(view, &passes->lazy, app->measure, error);
    if (app->measure == &measures[FIGURE_TOTAL_DUR] &&
        !set_idle_lives_aside(app->db, &passes->lazy.tree, error))
        return false;
    lazy_fill(app, view, &passes->lazy, measure_total_slot(app->measure));
    view->list.name_heading =
        passes->lazy.tree.count > 1 && passes->lazy.tree.nodes[1].is_function ? "function" : "pass";
    if (is_sampled && mode == MODE_PLAIN &&
        passes->lazy.tree.nodes[0].cost.figures[FIGURE_OTHER] == 0 && stacks_lie_under_passes(app))
        view->advice = stacks_advice(app, app->measure);
    return mode != MODE_PROFILER || view->advice != NULL ||
           add_profiler_columns(app->db, view, error);
}

static void release(void *data)
{
    struct passes *passes = data;
    lazy_tree_free(&passes->lazy);
    free(passes->values);
    free(passes);
}

static bool is_stand_in(const struct item *item)
{
    return item->is_function && strcmp(item->name, UNREAD_FUNCTIONS) == 0;
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct item *items = view->list.items;
    item_id id = list_selected(&view->list);
    struct subject subject = {0};
    if (items[id].is_function && !is_stand_in(&items[id]))
        subject.function = items[id].name;
    while (items[id].is_function)
        id = items[id].parent;
    if (id != 0) {
        subject.name = items[id].name;
        subject.path_id = ((const struct call_node *)items[id].row)->id;
    }
    return subject;
}

/* Returns whether the rows are now others. */
static bool read_functions(struct app *app, struct view *view)
{
    struct state *state = view->state;
    const struct list *list = &view->list;
    if (!is_stand_in(&list->items[list->item_count - 1]))
        return false;
    state->wants_functions = true;
    state->wants_functions = app_reload(app, PLACE_KEPT);
    return state->wants_functions;
}

static void select_pass(struct app *app, struct view *view, const struct subject *subject)
{
    if (subject->function != NULL && view->advice == NULL) {
        read_functions(app, view);
        list_select_name(&view->list, subject->function, NULL);
        if (view->list.items[list_selected(&view->list)].is_function)
            return;
    }
    const struct call_tree *tree = &((const struct passes *)view->data)->lazy.tree;
    for (item_id id = 1; subject->path_id != 0 && id < tree->count; id++) {
        if (tree->nodes[id].id == subject->path_id &&
            (subject->name == NULL || strcmp(tree->nodes[id].name, subject->name) == 0)) {
            list_reveal(&view->list, id);
            return;
        }
    }
    list_select_name(&view->list, subject->name, NULL);
}

static void toggle(struct app *app, struct view *view, enum mode wanted)
{
    enum mode *mode = &((struct state *)view->state)->mode;
    const enum mode before = *mode;
    const bool turns = wanted == MODE_INVERTED || before == MODE_INVERTED;
    char *name = view->list.cursor > 0
                     ? memory_format("%s", view->list.items[list_selected(&view->list)].name)
                     : NULL;
    *mode = before == wanted ? MODE_PLAIN : wanted;
    if (!app_reload(app, turns ? PLACE_RESET : PLACE_KEPT))
        *mode = before;
    else if (turns)
        list_select_name(&view->list, name, NULL);
    free(name);
}

/* Opening a pass, or looking through the whole tree, needs the functions that were not read. */
static bool act_on_functions(struct app *app, struct view *view, int action)
{
    struct list *list = &view->list;
    const struct item *item = &list->items[list_selected(list)];
    const bool opens = action == ACTION_OPEN || action == ACTION_IN || action == ACTION_UNFOLD ||
                       action == ACTION_COSTLIEST;
    if (opens && is_stand_in(item)) {
        /* The cursor falls back to their pass. */
        if (read_functions(app, view)) {
            item_id first = list->items[list_selected(list)].first_child;
            while (first != 0 && !list->items[first].is_function)
                first = list->items[first].next_sibling;
            list_select(list, first != 0 ? first : list_selected(list));
        }
        return true;
    }
    if (action == ACTION_OPEN && item->is_function && !item_has_children(item)) {
        app_jump(app, VIEW_CODE, selected(app, view));
        return true;
    }
    const bool has_only_functions = is_stand_in(&list->items[item->first_child]);
    if ((opens && has_only_functions && (action != ACTION_OPEN || !item->unfolded[FOLDS_NOW])) ||
        action == ACTION_UNFOLD_ALL || action == ACTION_SEARCH || action == ACTION_FILTER)
        read_functions(app, view);
    return false;
}

static bool act(struct app *app, struct view *view, int action)
{
    if (action < ACTION_OWN)
        return act_on_functions(app, view, action);
    if (action == ACTION_INVERT || action == ACTION_PROFILER) {
        toggle(app, view, action == ACTION_INVERT ? MODE_INVERTED : MODE_PROFILER);
    } else if (action == ACTION_CALLS && list_selected(&view->list) != 0) {
        struct subject subject = selected(app, view);
        subject.wants_calls = true;
        app_jump(app, VIEW_TOP, subject);
    }
    return true;
}

static void describe(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct item *items = view->list.items;
    const item_id parent = items[list_selected(&view->list)].parent;
    if (parent != 0)
        fputs(((const struct state *)view->state)->mode == MODE_INVERTED ? "Calls" : "Inside", out);
    for (item_id id = parent; id != 0; id = items[id].parent) {
        fputs(id == parent ? ", from the nearest: " : ", ", out);
        text_print(out, items[id].name);
    }
}

const struct view_type passes_view = {
    .title = "Passes",
    .question = "where in the tree of passes and functions did the cost go?",
    .state_size = sizeof(struct state),
    .keys = keys,
    .load = load,
    .release = release,
    .act = act,
    .selected = selected,
    .select = select_pass,
    .describe = describe,
};
