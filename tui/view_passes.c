/* The pass tree. */
#include "analyzer/support/memory.h"
#include "tui/tree.h"

static bool load(struct view *view, sqlite3 *db, struct error *error)
{
    struct call_tree *tree = view->data = memory_zeroed(1, sizeof *tree);
    if (!call_tree_load(db, tree, error))
        return false;
    tree_fill(&view->list, tree);
    view->name_heading = "pass";
    view->advice = NO_SPANS_ADVICE;
    return true;
}

const struct view_type passes_view = {
    .title = "Passes",
    .scope = SCOPE_TREE,
    .load = load,
    .release = tree_release,
    .arrange = tree_arrange,
    .act = tree_act,
};
