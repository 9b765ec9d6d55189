/* The ranking of names or details. */
#include <stdlib.h>

#include "analyzer/query/ranking.h"
#include "analyzer/support/memory.h"
#include "tui/tree.h"

static const struct {
    enum ranking_key key;
    const char *heading;
    const char *advice;
} groupings[] = {
    {RANK_BY_NAME, "name", NO_SPANS_ADVICE},
    {RANK_BY_DETAIL, "name and detail",
     "No span in this input has a detail: the file, function or request that it worked on.\n\n"
     "To get them, begin spans with passtrace_begin_detail()."},
};

enum {
    GROUPING_COUNT = sizeof groupings / sizeof *groupings
};

enum {
    ACTION_GROUP = ACTION_OWN
};

static const struct binding keys[] = {
    {ACTION_OPEN, .help = "show the row in the tree", .label = "open"},
    {ACTION_GROUP, {'b'}, .help = "rank by name or by detail", .label = "name/detail"},
    {0},
};

static bool load(struct app *app, struct view *view, struct error *error)
{
    const int grouping = *(int *)view->state;
    struct ranking *ranking = view->data = memory_zeroed(1, sizeof *ranking);
    if (!measure_load_ranking(app->db, app->measure, groupings[grouping].key, ranking, error))
        return false;
    struct list *list = &view->list;
    list_create(list, ranking->count + 1);
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row *row = &ranking->rows[i];
        list->items[i + 1] =
            (struct item){.name = row->name, .detail = row->detail, .values = row->cost.figures};
    }
    list->name_heading = groupings[grouping].heading;
    list_sort(list,
              (struct sort_order){.column = add_cost_columns(list, app->measure, &ranking->whole)});
    if (ranking->count == 0)
        view->advice = groupings[grouping].advice;
    else if (ranking->whole.figures[app->measure->total] == QUERY_UNKNOWN)
        view->advice = app->measure->advice;
    return true;
}

static void release(void *data)
{
    ranking_free(data);
    free(data);
}

static struct selection selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct item *item = &view->list.items[list_selected(&view->list)];
    return (struct selection){.name = item->name, .detail = item->detail};
}

static void select_name(struct app *app, struct view *view, const struct selection *selection)
{
    (void)app;
    list_select_name(&view->list, selection->name, NULL);
}

static bool act(struct app *app, struct view *view, int action)
{
    int *grouping = view->state;
    if (action == ACTION_GROUP) {
        const int before = *grouping;
        *grouping = (before + 1) % GROUPING_COUNT;
        if (!app_reload(app, PLACE_RESET))
            *grouping = before;
    } else if (action == ACTION_OPEN) {
        app_jump(app, VIEW_PASSES, selected(app, view));
    }
    return action == ACTION_GROUP || action == ACTION_OPEN;
}

const struct view_type top_view = {
    .title = "Top",
    .state_size = sizeof(int),
    .keys = keys,
    .load = load,
    .release = release,
    .act = act,
    .selected = selected,
    .select = select_name,
};
