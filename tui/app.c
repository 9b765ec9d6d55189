#include "tui/app.h"

#include "tui/busy.h"

static const struct view_type *const view_types[MAX_VIEWS] = {&passes_view, &top_view,
                                                              &processes_view};

static void free_view(struct view *view)
{
    list_free(&view->list);
    if (view->data != NULL)
        view->type->release(view->data);
}

static void start_at_top_unless_selected(struct app *app)
{
    if (!app->has_selection)
        app->view->list.cursor = 0;
}

static const char *selected_name(const struct app *app)
{
    const struct list *list = &app->view->list;
    item_id id = list_selected(list);
    return app->has_selection && id != 0 ? list->items[id].name : NULL;
}

static void show(struct app *app, struct view *view, const char *name)
{
    app->view = view;
    if (view->sorted_for != app->measure) {
        view->type->arrange(&view->list, app->measure);
        view->sorted_for = app->measure;
        start_at_top_unless_selected(app);
    }
    if (name != NULL)
        list_select_name(&view->list, name, app->measure->total);
}

static bool load_watched(const struct app *app, struct view *view, struct error *error)
{
    struct busy busy;
    busy_begin(&busy, app->db);
    view->loaded = view->type->load(view, app->db, error);
    if (!busy_end(&busy) && !view->loaded)
        error_set(error, "loading was cancelled");
    if (!view->loaded) {
        free_view(view);
        *view = (struct view){.type = view->type};
    }
    return view->loaded;
}

static bool gather_views(struct app *app, struct error *error)
{
    for (size_t i = 0; i < MAX_VIEWS; i++) {
        bool offered = true;
        if (view_types[i]->offer != NULL && !view_types[i]->offer(app->db, &offered, error))
            return false;
        if (offered)
            app->views[app->view_count++].type = view_types[i];
    }
    return true;
}

static struct view *find_view(struct app *app, const struct view_type *type)
{
    for (int i = 0; i < app->view_count; i++) {
        if (app->views[i].type == type)
            return &app->views[i];
    }
    return NULL;
}

static bool is_flat(const struct list *list)
{
    for (size_t id = 1; id < list->item_count; id++) {
        if (list->items[id].parent != 0)
            return false;
    }
    return true;
}

bool app_start(struct app *app, sqlite3 *db, const char *input_name, struct error *error)
{
    *app = (struct app){.db = db, .input_name = input_name, .measure = measures};
    struct view *first = app->views;
    if (!gather_views(app, error) || !banner_load(db, &app->banner, error) ||
        !load_watched(app, first, error))
        return false;
    /* Programs without spans of their own, as in a build, have no tree but that of processes. */
    struct view *processes = find_view(app, &processes_view);
    if (processes != NULL && is_flat(&first->list)) {
        first = processes;
        if (!load_watched(app, first, error))
            return false;
    }
    show(app, first, NULL);
    return true;
}

void app_free(struct app *app)
{
    page_close(&app->page);
    for (int i = 0; i < app->view_count; i++)
        free_view(&app->views[i]);
}

const char *app_advice(const struct app *app)
{
    const struct list *list = &app->view->list;
    if (list->item_count == 1)
        return app->view->advice;
    if (list->items[0].cost->figures[app->measure->total] == QUERY_UNKNOWN)
        return app->measure->advice;
    return NULL;
}

static bool switch_view(struct app *app, struct view *view)
{
    if (!view->loaded && !load_watched(app, view, &app->notice))
        return false;
    app->opened_from = NULL;
    show(app, view, selected_name(app));
    return true;
}

void app_step_view(struct app *app, int step)
{
    switch_view(app,
                &app->views[(app->view - app->views + app->view_count + step) % app->view_count]);
}

void app_open_selection_in(struct app *app, const struct view_type *type)
{
    struct view *origin = app->view;
    app->has_selection = true;
    struct view *target = find_view(app, type);
    if (target != NULL && switch_view(app, target))
        app->opened_from = origin;
}

void app_go_back(struct app *app)
{
    show(app, app->opened_from, NULL);
    app->opened_from = NULL;
}

void app_regroup(struct app *app, int grouping)
{
    struct view regrouped = {.type = app->view->type, .grouping = grouping};
    if (!load_watched(app, &regrouped, &app->notice))
        return;
    /* Other groups are another ranking, whose answer is at its top. */
    free_view(app->view);
    *app->view = regrouped;
    app->has_selection = false;
    show(app, app->view, NULL);
}

void app_next_measure(struct app *app)
{
    app->measure = &measures[(app->measure - measures + 1) % MEASURE_COUNT];
    show(app, app->view, NULL);
}

void app_sort(struct app *app, struct sort_order order)
{
    list_sort(&app->view->list, order);
    start_at_top_unless_selected(app);
}
