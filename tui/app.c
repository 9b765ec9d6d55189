/* Loading the views, and moving between them. */
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/overview.h"
#include "analyzer/query/rows.h"
#include "analyzer/query/selection/apply.h"
#include "analyzer/sink/digest/digest.h"
#include "tui/frame.h"
#include "tui/reread.h"
#include "tui/terminal/busy.h"

/* Less time than this has too few samples to be worth the first screen. */
#define TELLING_DUR INT64_C(20000000)

static void unload(struct view *view)
{
    list_free(&view->list);
    if (view->data != NULL && view->type->release != NULL)
        view->type->release(view->data);
    *view = (struct view){.type = view->type, .state = view->state};
}

/* On failure the view is as it was. */
static bool load(struct app *app, enum place place, struct error *error)
{
    struct view *view = app->view;
    struct view old = *view;
    *view = (struct view){.type = old.type, .state = old.state};
    if (!view->type->load(app, view, error)) {
        if (busy_was_cancelled())
            error_set(error, "Loading was cancelled.");
        old.stale |= view->stale;
        unload(view);
        *view = old;
        return false;
    }
    view->loaded = true;
    view->stale = false;
    struct list *list = &view->list;
    if (place == PLACE_KEPT && list->items != NULL && old.list.items != NULL &&
        old.advice == NULL && !view->is_new_list) {
        list_keep_place(list, &old.list);
        if (old.list.cursor == 0)
            list->cursor = 0;
    }
    unload(&old);
    return true;
}

bool app_reload(struct app *app, enum place place)
{
    return load(app, place, &app->notice);
}

void app_refresh(struct app *app)
{
    struct view *view = app->view;
    struct error error;
    if (view->stale && !load(app, PLACE_KEPT, &error)) {
        unload(view);
        error_set(&view->failure, "%s", error.message);
    }
}

static bool load_overview(struct app *app, struct error *error)
{
    if (!measures_update(app->db, &app->measures, error) ||
        !banner_load(app->db, &app->banner, error))
        return false;
    for (size_t id = 0; id < VIEW_COUNT; id++) {
        const struct view_type *type = view_tabs[id].type;
        if (app->views[id].type == NULL && type != NULL &&
            (type->offer == NULL || type->offer(app)))
            app->views[id] = (struct view){
                .type = type, .state = memory_zeroed(1, type->state_size + 1), .stale = true};
    }
    return true;
}

static bool is_ts(const char *moment)
{
    return moment != NULL && moment[0] == '@';
}

bool app_apply_selection(struct app *app, struct selection selection, struct error *error)
{
    /* SQLite drops no table while any statement is part way through its rows. */
    for (sqlite3_stmt *open = NULL; (open = sqlite3_next_stmt(app->db, open)) != NULL;)
        sqlite3_reset(open);
    struct selection_outcome outcome;
    selection.keeps_holders = true;
    if (!selection_apply(app->db, &selection, SELECT_TOTALS, &outcome, error))
        return false;
    app->range =
        (struct marked_range){selection_has_window(&selection), outcome.since, outcome.until};
    app->is_marked_by_key = is_ts(selection.of[SELECT_SINCE]) && is_ts(selection.of[SELECT_UNTIL]);
    selection_assign(&app->selection, selection);
    if (outcome.caveat.message[0] != '\0')
        app->notice = outcome.caveat;
    return true;
}

bool app_forget_views(struct app *app, struct error *error)
{
    call_tree_free(&app->tree);
    digest_close(app->digest);
    app->digest = NULL;
    for (size_t id = 0; id < VIEW_COUNT; id++)
        app->views[id].stale = true;
    return load_overview(app, error);
}

bool app_replace_db(struct app *app, sqlite3 *db, struct error *error)
{
    sqlite3_close_v2(app->db); /* once the views have let go of their statements */
    app->db = db;
    busy_watch(db);
    if (selection_is_set(&app->selection) &&
        !app_apply_selection(app, app->selection, &app->notice)) {
        selection_assign(&app->selection, (struct selection){0});
        app->range.marked = app->is_marked_by_key = false;
    }
    return app_forget_views(app, error);
}

sqlite3 *reread(struct operands inputs, enum inputs_need need,
                bool (*progress)(void *, uint64_t, uint64_t), void *context, struct error *error)
{
    const struct load_options options = inputs_load_options(need, progress, context);
    return load_open((const char *const *)inputs.words, (size_t)inputs.count, &options, error);
}

enum inputs_need app_loaded(const struct app *app)
{
    return app->has_allocations ? NEED_ALLOCATIONS
           : app->has_spans     ? NEED_SPANS
           : app->has_stacks    ? NEED_STACKS
                                : NEED_ROLL_UPS;
}

static bool need_rows(struct app *app, enum inputs_need need, struct error *error)
{
    if (app_loaded(app) >= need)
        return true;
    sqlite3 *db = reread(app->inputs, need, busy_reading, NULL, error);
    if (db == NULL)
        return false;
    app->has_stacks = true;
    app->has_spans = need >= NEED_SPANS;
    app->has_allocations = need == NEED_ALLOCATIONS;
    return app_replace_db(app, db, error);
}

/* Where spans cost little, they spare a third reading. */
bool app_need_stacks(struct app *app, struct error *error)
{
    return app_loaded(app) >= NEED_STACKS ||
           need_rows(app, overview_is_small(app->db) ? NEED_SPANS : NEED_STACKS, error);
}

bool app_need_spans(struct app *app, struct error *error)
{
    return need_rows(app, NEED_SPANS, error);
}

bool app_need_allocations(struct app *app, struct error *error)
{
    return need_rows(app, NEED_ALLOCATIONS, error);
}

bool app_reload_with_spans(struct app *app)
{
    struct list *list = &app->view->list;
    const item_id id = list_selected(list);
    if (app->has_spans)
        return true;
    if (!app_need_spans(app, &app->notice) || !app_reload(app, PLACE_KEPT))
        return busy_was_cancelled() ? error_set(&app->notice, "Loading was cancelled.") : false;
    if (id < list->item_count)
        list_reveal(list, id);
    return true;
}

static bool is_flat(const struct list *list)
{
    for (size_t id = 1; id < list->item_count; id++) {
        if (list->items[id].parent != 0 && !list->items[id].is_function)
            return false;
    }
    return true;
}

struct function_sums {
    int64_t cpu_dur, wait_dur, samples, allocates;
};

static void take_function_sums(void *context, sqlite3_stmt *row)
{
    *(struct function_sums *)context = (struct function_sums){
        row_number(row, 0), row_number(row, 1), row_number(row, 2), row_number(row, 3)};
}

static void show_functions(struct app *app, const char *measure)
{
    app_set_measure(app, measure_find(measure, BY_FUNCTION));
    app->opens_on_functions = true;
    app_show_view(app, VIEW_TOP);
}

/* Programs without spans of their own have no tree of passes. They have functions that took time,
 * processes, or what they allocate. Among processes, waits would rank the parents first. */
static bool show_instead_of_passes(struct app *app, struct error *error)
{
    struct function_sums sums = {0};
    if (!rows_formatted(app->db, take_function_sums, &sums, error,
                        "SELECT total(self_cpu_dur), total(self_wait_dur), total(self_samples),"
                        " EXISTS (SELECT 1 FROM function_alloc) FROM %z",
                        stacks_rows_without("function_time", RECORDER_FUNCTION)))
        return false;
    const bool has_processes = app->views[VIEW_PROCESSES].type != NULL;
    const int64_t least = has_processes || sums.allocates ? TELLING_DUR : 1;
    if (sums.cpu_dur >= least)
        show_functions(app, "cpu");
    else if (sums.cpu_dur == 0 && sums.samples > 0)
        show_functions(app, "samples");
    else if (has_processes)
        app_show_view(app, VIEW_PROCESSES);
    else if (sums.wait_dur >= least)
        show_functions(app, "wait");
    else if (sums.allocates)
        app_show_view(app, VIEW_MEMORY);
    return true;
}

bool app_start(struct app *app, struct error *error)
{
    app->measure = &measures[FIGURE_TOTAL_DUR];
    busy_watch(app->db);
    if (app->base != NULL)
        busy_watch(app->base);
    if ((selection_is_set(&app->selection) && !app_apply_selection(app, app->selection, error)) ||
        !load_overview(app, error))
        return false;
    app->view = &app->views[app->views[VIEW_DIFF].type != NULL ? VIEW_DIFF : VIEW_PASSES];
    if (!load(app, PLACE_RESET, error))
        return false;
    return app->base != NULL || !is_flat(&app->view->list) || show_instead_of_passes(app, error);
}

static void keep_subject(struct app *app, struct subject subject)
{
    const char **texts[] = {&subject.name, &subject.detail, &subject.function};
    char *copies[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copies[i] = *texts[i] != NULL ? memory_format("%s", *texts[i]) : NULL;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        free(app->subject_texts[i]);
        app->subject_texts[i] = copies[i];
    }
    app->subject = subject;
}

void app_free(struct app *app)
{
    page_close(&app->page);
    keep_subject(app, (struct subject){0});
    for (struct view *view = app->views; view < app->views + VIEW_COUNT; view++) {
        if (view->type == NULL)
            continue;
        unload(view);
        if (view->type->release_state != NULL)
            view->type->release_state(view->state);
        free(view->state);
    }
    selection_assign(&app->selection, (struct selection){0});
    measures_free(&app->measures.of_code);
    measures_free(&app->measures.all);
    call_tree_free(&app->tree);
    digest_close(app->digest);
    sqlite3_close_v2(app->db);
    sqlite3_close_v2(app->base);
}

const char *app_advice(const struct app *app)
{
    const struct view *view = app->view;
    if (!view->loaded)
        return view->failure.message;
    return view->advice;
}

struct list *app_list(const struct app *app)
{
    return app_advice(app) == NULL && app->view->list.items != NULL ? &app->view->list : NULL;
}

static bool is_empty(const struct subject *subject)
{
    return subject->name == NULL && subject->function == NULL && subject->path_id == 0 &&
           subject->span_id == 0;
}

static bool is_offered(struct app *app, enum view_id id)
{
    return app->views[id].type != NULL ||
           error_set(
               &app->notice,
               id == VIEW_DIFF ? "Diff needs --base OLD."
               : id == VIEW_PROCESSES
                   ? "This input has no tree of recorded processes; Info (0) lists what it has."
               : id == VIEW_BUILD ? "This input is not of a build."
                                  : "This input has no such view.");
}

static void arrive(struct app *app, enum view_id id)
{
    struct view *view = app->view = &app->views[id];
    view->stale |= !view->loaded;
    busy_let_tab_cancel();
    app_refresh(app);
    if (view->loaded && view->type->select != NULL && !is_empty(&app->subject))
        view->type->select(app, view, &app->subject);
    app->subject.wants_calls = false;
}

void app_show_view(struct app *app, enum view_id id)
{
    if (!is_offered(app, id))
        return;
    const struct view *view = app->view;
    if (app->has_subject && app_advice(app) == NULL && view->type->selected != NULL) {
        struct subject subject = view->type->selected(app, view);
        if (!app->has_spans)
            subject.span_id = 0;
        if (!is_empty(&subject))
            keep_subject(app, subject);
    }
    /* A view that is only passed through leaves the subject as it found it. */
    app->has_subject = false;
    app->opened_from = NULL;
    arrive(app, id);
}

static size_t count_steps(const struct app *app)
{
    const struct view *view = app->view;
    return app_advice(app) == NULL && view->type->count_steps != NULL
               ? view->type->count_steps(view)
               : 0;
}

static bool is_newer(const struct pattern *now, const struct pattern *before)
{
    return now->text[0] != '\0' && strcmp(now->text, before->text) != 0;
}

bool app_has_moved_since_jump(const struct app *app)
{
    return is_newer(&app->search, &app->after_jump.search) ||
           (app_list(app) != NULL && is_newer(&app_list(app)->filter, &app->after_jump.filter)) ||
           count_steps(app) > app->after_jump.steps;
}

void app_jump(struct app *app, enum view_id id, struct subject subject)
{
    if (!is_offered(app, id))
        return;
    keep_subject(app, subject);
    app->has_subject = false;
    app->opened_from = app->view != &app->views[id] ? app->view : NULL;
    arrive(app, id);
    app->after_jump.search = app->search;
    app->after_jump.filter = app->view->list.filter;
    app->after_jump.steps = count_steps(app);
}

void app_step_view(struct app *app, int step)
{
    ptrdiff_t id = app->view - app->views;
    do
        id = (id + VIEW_COUNT + step) % VIEW_COUNT;
    while (app->views[id].type == NULL);
    app_show_view(app, (enum view_id)id);
}

const struct measure *app_shown_measure(const struct app *app)
{
    return measures_within(&app->measures, app->view->scope, app->measure);
}

void app_set_measure(struct app *app, const struct measure *measure)
{
    app->measure = measure;
    for (struct view *view = app->views; view < app->views + VIEW_COUNT; view++)
        view->stale |= view->type != NULL && !view->type->ignores_measure;
}

struct bindings app_bindings(const struct app *app)
{
    const struct list *list = app_list(app);
    const struct view *view = app->view;
    unsigned scopes = (view->type->ignores_measure ? 0U : SCOPE_MEASURED) |
                      (app->follower != NULL ? SCOPE_FOLLOWING : 0U);
    if (list != NULL)
        scopes |= SCOPE_LIST | (list->is_tree ? SCOPE_TREE : 0U) |
                  (list->column_count > 0 ? SCOPE_COLUMNS : 0U);
    const struct binding *own = view->keys != NULL ? view->keys : view->type->keys;
    return keymap_merge(view->loaded ? own : NULL, scopes);
}
