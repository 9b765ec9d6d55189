/* The pass tree. */
#include "analyzer/support/memory.h"
#include "tui/tree.h"

static bool load(struct app *app, struct view *view, struct error *error)
{
    struct call_tree *tree = view->data = memory_zeroed(1, sizeof *tree);
    if (!measure_load_tree(app->db, app->measure, tree, error))
        return false;
    tree_fill(view, tree, app->measure);
    view->list.name_heading = "pass";
    return true;
}

static struct selection selected(const struct app *app, const struct view *view)
{
    (void)app;
    const item_id id = list_selected(&view->list);
    const struct call_node *node = view->list.items[id].row;
    return id != 0 ? (struct selection){.name = node->name, .path_id = node->id}
                   : (struct selection){0};
}

static void select_pass(struct app *app, struct view *view, const struct selection *selection)
{
    (void)app;
    list_select_name(&view->list, selection->name, NULL);
}

const struct view_type passes_view = {
    .title = "Passes",
    .load = load,
    .release = tree_release,
    .selected = selected,
    .select = select_pass,
};
