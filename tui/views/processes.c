/* The tree of processes. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/processes.h"
#include "tui/list/tree.h"

/* After a node's figures: its processes' own times. */
enum {
    SLOT_CPU = FIGURE_SLOTS,
    SLOT_RUNNABLE,
    SLOT_WAIT,
    SLOT_COUNT,
};

struct processes {
    struct call_tree tree;
    int64_t *values;
};

static bool offer(const struct app *app)
{
    int64_t count = 0;
    struct error error;
    /* If they cannot be counted, the view's own load will say why. */
    return !processes_count(app->db, &count, &error) || count > 1;
}

static int64_t *values_of(const struct processes *processes, size_t node)
{
    return processes->values + node * SLOT_COUNT;
}

/* Parents come first. A measure that processes have goes to the tree, with descendants. */
static void add_up(struct processes *processes, const process_list *list, const uint32_t *nodes,
                   size_t shown)
{
    struct call_tree *tree = &processes->tree;
    processes->values = memory_zeroed(tree->count, SLOT_COUNT * sizeof *processes->values);
    for (size_t i = 0; i < tree->count * SLOT_COUNT; i++)
        processes->values[i] = QUERY_UNKNOWN;
    for (size_t i = 0; i < list->count; i++) {
        int64_t *own = values_of(processes, nodes[i]);
        own[SLOT_CPU] = figure_add(own[SLOT_CPU], list->items[i].cpu_dur);
        own[SLOT_RUNNABLE] = figure_add(own[SLOT_RUNNABLE], list->items[i].runnable_dur);
        own[SLOT_WAIT] = figure_add(own[SLOT_WAIT], list->items[i].wait_dur);
    }
    for (size_t i = 0; i < tree->count; i++)
        tree->nodes[i].cost.figures[FIGURE_OTHER] = tree->nodes[i].cost.figures[FIGURE_SELF_OTHER] =
            values_of(processes, i)[shown];
    for (size_t i = tree->count; i-- > 0;) {
        const struct call_node *node = &tree->nodes[i];
        int64_t *sum = &tree->nodes[node->parent].cost.figures[FIGURE_OTHER];
        if (i > 0)
            *sum = figure_add(*sum, node->cost.figures[FIGURE_OTHER]);
        memcpy(values_of(processes, i), node->cost.figures, sizeof node->cost.figures);
    }
}

/* They go after the measure's own two columns, so that a narrow screen keeps them. */
static void add_core_columns(struct list *list, const struct processes *processes, size_t shown)
{
    static const struct column columns[] = {
        {"self-cpu", SLOT_CPU, .unit = UNIT_NANOSECONDS},
        {"runnable", SLOT_RUNNABLE, .unit = UNIT_NANOSECONDS},
        {"self-wait", SLOT_WAIT, .unit = UNIT_NANOSECONDS},
    };
    for (size_t i = 0; i < list->item_count; i++)
        list->items[i].values = values_of(processes, i);
    int place = MIN(list->column_count, 2);
    for (const struct column *column = columns; column < columns + COUNT_OF(columns); column++) {
        const int last = column->slot != shown ? list_add_column(list, *column) : SORT_BY_NAME;
        if (last < 0 || column->slot == SLOT_WAIT)
            continue;
        memmove(&list->columns[place + 1], &list->columns[place],
                (size_t)(last - place) * sizeof *column);
        list->columns[place++] = *column;
        list->favours_columns = true;
    }
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    const struct measure *measure = app->measure;
    const bool is_core_time = measure_is_sampled(measure) && measure->unit == UNIT_NANOSECONDS;
    const size_t shown = measure_is_wait(measure) ? SLOT_WAIT : SLOT_CPU;
    process_list list;
    if (!processes_load(app->db, &list, error))
        return false;
    struct processes *processes = view->data = memory_zeroed(1, sizeof *processes);
    uint32_t *nodes = processes_place(&list, &processes->tree);
    add_up(processes, &list, nodes, shown);
    free(nodes);
    processes_free(&list);
    tree_fill(view, &processes->tree, measure, measure_total_slot(measure), NULL);
    view->list.name_heading = "process";
    if (measure_is_rolled_up(measure) ? measure->unit == UNIT_NANOSECONDS : is_core_time)
        add_core_columns(&view->list, processes, is_core_time ? shown : SLOT_COUNT);
    if (!measure_is_rolled_up(measure) && (!is_core_time || view->advice != NULL))
        view->advice = "This measure is kept by pass, not by process: m goes on to the next.";
    return true;
}

static void release(void *data)
{
    struct processes *processes = data;
    call_tree_free(&processes->tree);
    free(processes->values);
    free(processes);
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    return (struct subject){.name = view->list.items[list_selected(&view->list)].name};
}

static void select_program(struct app *app, struct view *view, const struct subject *subject)
{
    (void)app;
    list_select_name(&view->list, subject->name, NULL);
}

const struct view_type processes_view = {
    .title = "Processes",
    .question = "which programs did a build run, and which used the cores?",
    .offer = offer,
    .load = load,
    .release = release,
    .selected = selected,
    .select = select_program,
};
