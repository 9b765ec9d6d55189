/* Any question in SQL: a menu to start from, a query line, and the result. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "tui/frame.h"
#include "tui/views/sql/screen.h"

enum {
    ACTION_TYPE = ACTION_OWN,
    ACTION_EDIT,
    ACTION_EXPAND,
    ACTION_UNITS,
};

#define TYPING_KEYS                                                                            \
    {ACTION_TYPE, {':'}, .help = "type a query; Tab completes, Up recalls", .label = "query"}, \
        {ACTION_EDIT, {'e'}, .help = "edit this query", .label = "edit"},                      \
    {                                                                                          \
        ACTION_EXPAND, {'x'}, .help = "edit the SQL behind a named query"                      \
    }

static const struct binding menu_keys[] = {
    {ACTION_OPEN, .help = "run this query", .label = "run"}, TYPING_KEYS, {0}};

static const struct binding result_keys[] = {
    TYPING_KEYS,
    {ACTION_OPEN, .help = "the row's span in the Timeline, or else its details", .label = "open"},
    {ACTION_BACK, .help = "back to the named queries", .label = "menu"},
    {ACTION_DOWN, .help = "next row"},
    {ACTION_UP, .help = "previous row"},
    {ACTION_IN, .help = "next column"},
    {ACTION_OUT, .help = "previous column"},
    {ACTION_PAGE_DOWN, .help = "next page"},
    {ACTION_PAGE_UP, .help = "previous page"},
    {ACTION_FIRST, .help = "first row"},
    {ACTION_LAST, .help = "last row, which counts them all"},
    {ACTION_SORT_NEXT, .help = "sort by this column: down, up, then not", .label = "sort"},
    {ACTION_UNITS, {'u'}, .help = "times and sizes in units, or exact"},
    {ACTION_SEARCH, .help = "search the cells", .label = "search"},
    {ACTION_NEXT_MATCH, .help = "next row that matches"},
    {ACTION_PREVIOUS_MATCH, .help = "previous row that matches"},
    {0},
};

static bool load(struct app *app, struct view *view, struct error *error)
{
    struct sql_state *state = view->state;
    struct sql_request *request = &state->request;
    struct sql_screen *screen = view->data = memory_zeroed(1, sizeof *screen);
    if (request->query.text[0] == '\0') {
        view->keys = menu_keys;
        if (!menu_load(app->db, &screen->menu, &view->list, error))
            return false;
        if (state->menu_item != 0 && state->menu_item < screen->menu.count)
            list_select(&view->list, state->menu_item);
        return true;
    }
    view->keys = result_keys;
    if (!app_need_spans(app, error))
        return false;
    sqlite3_stmt *statement =
        query_prepare(app->db, request->query.text, request->place.order, &screen->failure);
    if (statement != NULL)
        grid_open(&screen->grid, statement, &request->place);
    return true;
}

static void release(void *data)
{
    struct sql_screen *screen = data;
    menu_free(&screen->menu);
    grid_close(&screen->grid);
    free(screen);
}

static void release_state(void *memory)
{
    struct sql_state *state = memory;
    query_line_free(&state->line);
    free(state->span_name);
}

static void show(struct app *app, struct view *view, struct sql_request request)
{
    struct sql_state *state = view->state;
    const struct sql_request before = state->request;
    if (view->list.items != NULL)
        state->menu_item = list_selected(&view->list);
    state->request = request;
    if (!app_reload(app, PLACE_RESET))
        state->request = before;
}

static void ask(struct app *app, struct view *view, const char *text);

static void run(struct app *app, struct view *view, const char *text)
{
    const struct sql_state *state = view->state;
    show(app, view, (struct sql_request){line_of(text), {.exact = state->request.place.exact}});
    const struct sql_screen *screen = view->data;
    if (strcmp(state->request.query.text, text) == 0 && text[0] != '\0' && !sql_has_rows(view)) {
        ask(app, view, text);
        app->line.cursor = MIN(screen->failure.place, app->line.cursor);
    }
}

static void accept(struct app *app, struct view *view, const char *text)
{
    if (text[strspn(text, " ")] == '\0')
        return;
    query_line_remember(&((struct sql_state *)view->state)->line, text, &app->notice);
    run(app, view, text);
}

static void edit(struct app *app, struct view *view, const char *text)
{
    (void)app, (void)text;
    query_line_drop_choices(&((struct sql_state *)view->state)->line);
}

static void complete(struct app *app, struct view *view, struct line *typed)
{
    query_line_complete(&((struct sql_state *)view->state)->line, app->db, typed);
}

static void ask(struct app *app, struct view *view, const char *text)
{
    query_line_ask(
        app, &((struct sql_state *)view->state)->line,
        (struct question){.text = text, .accept = accept, .edit = edit, .complete = complete});
}

static void edit_query(struct app *app, struct view *view, bool expands)
{
    const struct sql_state *state = view->state;
    const struct menu_entry *entry = sql_selected_entry(view);
    const char *query = entry != NULL && entry->query ? entry->query : state->request.query.text;
    char *text = entry != NULL && entry->takes_name && state->span_name != NULL
                     ? memory_format("%s %s", query, state->span_name)
                     : memory_format("%s", query);
    char *expanded = query_expand(text);
    ask(app, view, expands ? expanded : text);
    free(expanded);
    free(text);
}

static bool open_entry(struct app *app, struct view *view)
{
    const struct menu_entry *entry = sql_selected_entry(view);
    if (entry == NULL || entry->query == NULL)
        return false;
    const struct line query = line_of(entry->query); /* running frees the menu */
    (entry->is_template ? ask : run)(app, view, query.text);
    return true;
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct grid *grid = &((const struct sql_screen *)view->data)->grid;
    const struct result *result = &grid->result;
    const struct cell *row = sql_selected_row(view);
    if (row == NULL)
        return (struct subject){0};
    const int span = result_span_column(result, grid->place->column);
    return (struct subject){
        .name = result_named_cell(result, row, "name", SQLITE_TEXT).text,
        .path_id = result_named_cell(result, row, "path_id", SQLITE_INTEGER).integer,
        .span_id = span >= 0 ? row[span].integer : 0,
        .function = result_named_cell(result, row, "function", SQLITE_TEXT).text};
}

static void open_row(struct app *app, const struct view *view)
{
    const struct subject subject = selected(app, view);
    if (subject.span_id != 0)
        app_jump(app, VIEW_TIMELINE, (struct subject){.span_id = subject.span_id});
    else
        page_open(&app->page, "Details", app_details(app));
}

static void sort_by(struct app *app, struct view *view, int column)
{
    struct sql_request request = ((const struct sql_state *)view->state)->request;
    struct grid_place *place = &request.place;
    place->order = place->order == -column - 1  ? column + 1
                   : place->order == column + 1 ? 0
                                                : -column - 1;
    place->column = column;
    place->row = 0;
    show(app, view, request);
}

static bool act_on_rows(struct app *app, struct view *view, int action)
{
    struct grid *grid = &((struct sql_screen *)view->data)->grid;
    const int line = action == ACTION_CLICK ? app->mouse.line - grid->rows.top : -2;
    const int column = grid_column_at(grid, app->mouse.column);
    const bool on_cursor = line >= 0 && grid->place->top + line == grid->place->row;
    if (action == ACTION_OPEN || (on_cursor && column == grid->place->column))
        open_row(app, view);
    else if (action == ACTION_SORT_NEXT || (line == -1 && column >= 0))
        sort_by(app, view, line == -1 ? column : grid->place->column);
    else if (action == ACTION_UNITS)
        grid->place->exact = !grid->place->exact;
    else
        return grid_act(app, grid, action);
    return true;
}

static bool act(struct app *app, struct view *view, int action)
{
    const struct sql_state *state = view->state;
    if (action == ACTION_TYPE)
        ask(app, view, "");
    else if (action == ACTION_EDIT || action == ACTION_EXPAND)
        edit_query(app, view, action == ACTION_EXPAND);
    else if (action == ACTION_BACK && view->list.items == NULL)
        show(app, view, (struct sql_request){.place.exact = state->request.place.exact});
    else if (sql_has_rows(view))
        return act_on_rows(app, view, action);
    else
        return action == ACTION_OPEN && open_entry(app, view);
    return true;
}

static void select_name(struct app *app, struct view *view, const struct subject *subject)
{
    (void)app;
    struct sql_state *state = view->state;
    free(state->span_name);
    state->span_name = subject->name != NULL ? memory_format("%s", subject->name) : NULL;
}

static const struct screen_keys screens[] = {
    {"The menu", menu_keys},
    {"A result", result_keys},
    {0},
};

const struct view_type sql_view = {
    .title = "SQL",
    .question = "what does a query of your own give?",
    .screens = screens,
    .state_size = sizeof(struct sql_state),
    .release_state = release_state,
    .load = load,
    .release = release,
    .ignores_measure = true,
    .draw = sql_draw,
    .act = act,
    .selected = selected,
    .select = select_name,
    .status = sql_status,
    .describe = sql_describe,
    .save = sql_save,
};
