/* What a key does: at the prompt, on a page, or in a view. */
#include "tui/app.h"

enum {
    WHOLE_WAY = 1 << 30
};

static const struct pattern no_pattern;

/* How far the action moves; 0 if it is no movement. */
static int distance_of(const struct app *app, enum action action)
{
    const int distances[ACTION_COUNT + 1] = {
        [ACTION_DOWN] = 1,
        [ACTION_UP] = -1,
        [ACTION_PAGE_DOWN] = app->page_height,
        [ACTION_PAGE_UP] = -app->page_height,
        [ACTION_LAST] = WHOLE_WAY,
        [ACTION_FIRST] = -WHOLE_WAY,
    };
    return distances[action];
}

static void start_typing(struct app *app, enum typing typing)
{
    struct list *list = &app->view->list;
    app->typing = typing;
    app->before_typing.pattern = typing == TYPING_SEARCH ? app->search : list->filter;
    app->before_typing.selected = list_selected(list);
    app->before_typing.top = list->top;
    list_copy_folds(list, FOLDS_NOW, FOLDS_BEFORE_PROMPT);
    if (typing == TYPING_SEARCH)
        app->search = no_pattern;
    app->typed = typing == TYPING_SEARCH ? no_pattern : list->filter;
}

static void undo_typing(struct app *app)
{
    struct list *list = &app->view->list;
    if (app->typing == TYPING_SEARCH)
        app->search = app->before_typing.pattern;
    else
        list_filter(list, &app->before_typing.pattern);
    list_copy_folds(list, FOLDS_BEFORE_PROMPT, FOLDS_NOW);
    list_select(list, app->before_typing.selected);
    list->top = app->before_typing.top;
}

/* Each edit starts afresh, so that what half a word unfolded does not stay open. */
static void apply_typing(struct app *app)
{
    undo_typing(app);
    if (app->typing == TYPING_SEARCH) {
        app->search = app->typed;
        list_search(&app->view->list, &app->search, SEARCH_FROM_CURSOR);
    } else {
        list_filter(&app->view->list, &app->typed);
    }
}

static void type_key(struct app *app, key_code key)
{
    switch (prompt_edit(&app->typed, key)) {
    case PROMPT_IGNORED:
        break;
    case PROMPT_EDITED:
        apply_typing(app);
        break;
    case PROMPT_CANCELLED:
        undo_typing(app);
        app->typing = TYPING_NOTHING;
        break;
    case PROMPT_ACCEPTED:
        app->has_selection |= app->typed.text[0] != '\0';
        app->typing = TYPING_NOTHING;
        break;
    }
}

static void act_on_page(struct app *app, enum action action)
{
    int64_t line = (int64_t)app->page.first_line + distance_of(app, action);
    app->page.first_line = line < 0 ? 0 : line > WHOLE_WAY ? WHOLE_WAY : (int)line;
    if (action == ACTION_BACK || action == ACTION_QUIT || action == ACTION_OPEN ||
        action == ACTION_HELP || action == ACTION_DETAILS)
        page_close(&app->page);
}

/* The name is the column after the measure's last. */
static void step_sort_column(struct app *app, bool forward)
{
    const struct measure *measure = app->measure;
    size_t column = 0;
    while (column < measure->column_count &&
           measure->columns[column] != app->view->list.order.figure)
        column++;
    do {
        column = (column + (forward ? 1 : measure->column_count)) % (measure->column_count + 1);
    } while (column < measure->column_count &&
             !list_has_figure(&app->view->list, measure->columns[column]));
    if (column == measure->column_count)
        app_sort(app, (struct sort_order){.figure = SORT_BY_NAME, .ascending = true});
    else
        app_sort(app, (struct sort_order){.figure = measure->columns[column]});
}

static void go_back(struct app *app)
{
    if (app->opened_from != NULL)
        app_go_back(app);
    else if (app->search.text[0] != '\0')
        app->search = no_pattern;
    else
        list_filter(&app->view->list, &no_pattern);
}

static void step_match(struct app *app, enum search_start start)
{
    if (app->search.text[0] == '\0')
        error_set(&app->notice, "Nothing to find yet: %s starts a search.",
                  keymap_name(ACTION_SEARCH).text);
    list_search(&app->view->list, &app->search, start);
}

static void act_on_rows(struct app *app, enum action action)
{
    struct list *list = &app->view->list;
    switch (action) {
    case ACTION_PAGE_DOWN:
    case ACTION_PAGE_UP: {
        size_t line = list->cursor > list->top ? list->cursor - list->top : 0;
        list_move(list, distance_of(app, action));
        list->top = list->cursor > line ? list->cursor - line : 0;
        break;
    }
    case ACTION_DOWN:
    case ACTION_UP:
    case ACTION_FIRST:
    case ACTION_LAST:
        list_move(list, distance_of(app, action));
        break;
    case ACTION_NEXT_MATCH:
        step_match(app, SEARCH_AFTER_CURSOR);
        break;
    case ACTION_PREVIOUS_MATCH:
        step_match(app, SEARCH_BEFORE_CURSOR);
        break;
    case ACTION_SEARCH:
        start_typing(app, TYPING_SEARCH);
        break;
    case ACTION_FILTER:
        start_typing(app, TYPING_FILTER);
        break;
    default:
        app->view->type->act(app, action);
        break;
    }
}

static void act_on_view(struct app *app, enum action action)
{
    const struct list *list = &app->view->list;
    item_id selected = list_selected(list);
    switch (action) {
    case ACTION_NEXT_VIEW:
    case ACTION_PREVIOUS_VIEW:
        app_step_view(app, action == ACTION_NEXT_VIEW ? 1 : -1);
        break;
    case ACTION_GROUP:
        app->view->type->act(app, action);
        break;
    case ACTION_MEASURE:
        app_next_measure(app);
        break;
    case ACTION_SORT_NEXT:
    case ACTION_SORT_PREVIOUS:
        step_sort_column(app, action == ACTION_SORT_NEXT);
        break;
    case ACTION_REVERSE:
        app_sort(app, (struct sort_order){list->order.figure, !list->order.ascending});
        break;
    case ACTION_BACK:
        go_back(app);
        break;
    case ACTION_DETAILS:
        page_open_details(&app->page, list, &app->banner, app->db);
        break;
    case ACTION_HELP:
        page_open_help(&app->page);
        break;
    case ACTION_QUIT:
        app->quitting = true;
        break;
    default:
        if (app_advice(app) == NULL)
            act_on_rows(app, action);
        app->has_selection |= list_selected(list) != selected;
        break;
    }
}

void app_handle_key(struct app *app, key_code key)
{
    enum action action = keymap_action(key);
    app->notice.message[0] = '\0';
    if (action == ACTION_REDRAW)
        clearok(curscr, true);
    else if (app->typing != TYPING_NOTHING)
        type_key(app, key);
    else if (app->page.text != NULL)
        act_on_page(app, action);
    else
        act_on_view(app, action);
}
