/* The ranking of names or details. */
#include <stdlib.h>

#include "analyzer/query/ranking.h"
#include "analyzer/support/memory.h"
#include "tui/app.h"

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

static bool load(struct view *view, sqlite3 *db, struct error *error)
{
    const struct ranking_request request = {.by = groupings[view->grouping].key,
                                            .sort = FIGURE_SELF_DUR};
    struct ranking *ranking = view->data = memory_zeroed(1, sizeof *ranking);
    if (!ranking_load(db, &request, ranking, error))
        return false;
    list_create(&view->list, ranking->count + 1);
    view->list.items[0].cost = &ranking->whole;
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row *row = &ranking->rows[i];
        view->list.items[i + 1] =
            (struct item){.name = row->name, .detail = row->detail, .cost = &row->cost};
    }
    view->name_heading = groupings[view->grouping].heading;
    view->advice = groupings[view->grouping].advice;
    return true;
}

static void release(void *data)
{
    ranking_free(data);
    free(data);
}

static void arrange(struct list *list, const struct measure *measure)
{
    list_sort(list, (struct sort_order){.figure = measure->self});
}

static void act(struct app *app, enum action action)
{
    if (action == ACTION_GROUP)
        app_regroup(app, (app->view->grouping + 1) % GROUPING_COUNT);
    else if (action == ACTION_OPEN)
        app_open_selection_in(app, &passes_view);
}

const struct view_type top_view = {
    .title = "Top",
    .scope = SCOPE_GROUPED,
    .load = load,
    .release = release,
    .arrange = arrange,
    .act = act,
};
