/* The tree of processes. */
#include "analyzer/query/processes.h"
#include "analyzer/base/memory.h"
#include "tui/list/tree.h"

static bool offer(const struct app *app)
{
    int64_t count = 0;
    struct error error;
    /* If they cannot be counted, the view's own load will say why. */
    return !processes_count(app->db, &count, &error) || count > 1;
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    process_list processes;
    if (!processes_load(app->db, &processes, error))
        return false;
    struct call_tree *tree = view->data = memory_zeroed(1, sizeof *tree);
    processes_tree(&processes, tree);
    processes_free(&processes);
    tree_fill(view, tree, app->measure, measure_total_slot(app->measure));
    view->list.name_heading = "process";
    if (!measure_is_rolled_up(app->measure))
        view->advice = "This measure is kept by pass, not by process: m goes on to the next.";
    return true;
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
    .question = "which programs did a build run?",
    .offer = offer,
    .load = load,
    .release = tree_release,
    .selected = selected,
    .select = select_program,
};
