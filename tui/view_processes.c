/* The tree of processes. */
#include "analyzer/query/processes.h"
#include "analyzer/support/memory.h"
#include "tui/tree.h"

static bool offer(sqlite3 *db, bool *offered, struct error *error)
{
    int64_t count = 0;
    bool counted = processes_count(db, &count, error);
    *offered = count > 1;
    return counted;
}

static bool load(struct view *view, sqlite3 *db, struct error *error)
{
    process_list processes;
    if (!processes_load(db, &processes, error))
        return false;
    struct call_tree *tree = view->data = memory_zeroed(1, sizeof *tree);
    processes_tree(&processes, tree);
    processes_free(&processes);
    tree_fill(&view->list, tree);
    view->name_heading = "process";
    return true;
}

const struct view_type processes_view = {
    .title = "Processes",
    .scope = SCOPE_TREE,
    .offer = offer,
    .load = load,
    .release = tree_release,
    .arrange = tree_arrange,
    .act = tree_act,
};
