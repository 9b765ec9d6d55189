/* What the common keys and the mouse do to a list. */
#include "tui/frame.h"

static void select_unless_none(struct list *list, item_id id)
{
    if (id != 0)
        list_select(list, id);
}

static void act_on_tree(struct list *list, int action)
{
    item_id id = list_selected(list);
    if (id == 0)
        return;
    const struct item *item = &list->items[id];
    bool shows_children = item_has_children(item) && item->unfolded[FOLDS_NOW];

    switch (action) {
    case ACTION_OPEN:
        list_unfold(list, id, !shows_children);
        break;
    case ACTION_IN:
        if (shows_children)
            list_move(list, 1);
        else
            list_unfold(list, id, true);
        break;
    case ACTION_OUT:
        if (shows_children)
            list_unfold(list, id, false);
        else
            select_unless_none(list, item->parent);
        break;
    case ACTION_PARENT:
        select_unless_none(list, item->parent);
        break;
    case ACTION_UNFOLD:
    case ACTION_FOLD:
        list_unfold(list, id, action == ACTION_UNFOLD);
        break;
    case ACTION_UNFOLD_ALL:
    case ACTION_FOLD_ALL:
        list_unfold_all(list, action == ACTION_UNFOLD_ALL);
        break;
    case ACTION_COSTLIEST:
        list_read_children(list, id);
        list_update_rows(list);
        select_unless_none(list, list_costliest_child(list, id));
        break;
    default:
        break;
    }
}

/* A cursor at the top stays there, where the answer is. */
static void sort(struct list *list, struct sort_order order)
{
    const bool at_top = list->cursor == 0;
    list_sort(list, order);
    if (at_top)
        list->cursor = 0;
}

static void sort_by(struct list *list, int column)
{
    sort(list, (struct sort_order){column, column == SORT_BY_NAME});
}

static void reverse(struct list *list)
{
    sort(list, (struct sort_order){list->order.column, !list->order.ascending});
}

/* The name is the column after the last. */
static void step_sort_column(struct list *list, int step)
{
    const int count = list->column_count + 1;
    const int now = list->order.column < 0 ? list->column_count : list->order.column;
    const int next = (now + count + step) % count;
    sort_by(list, next == list->column_count ? SORT_BY_NAME : next);
}

static void click_heading(const struct app *app, struct list *list)
{
    int column = 0;
    while (column < list->column_count && app->mouse.column >= list->drawn.column_ends[column])
        column++;
    column = column == list->column_count ? SORT_BY_NAME : column;
    if (column == list->order.column)
        reverse(list);
    else
        sort_by(list, column);
}

static void click(struct app *app, struct list *list)
{
    const int line = app->mouse.line - list->drawn.rows.top;
    if (line >= 0 && line < list->drawn.rows.height && list->top + (size_t)line < list->row_count)
        list->cursor = list->top + (size_t)line;
    else if (line == -1 && list->name_heading != NULL && list->column_count > 0 &&
             app->mouse.column >= list->drawn.columns_start)
        click_heading(app, list);
}

static void turn_page(struct list *list, ptrdiff_t rows)
{
    const size_t line = list->cursor > list->top ? list->cursor - list->top : 0;
    list_move(list, rows);
    list->top = list->cursor > line ? list->cursor - line : 0;
}

static void step_match(struct app *app, struct list *list, enum search_start start)
{
    if (app->search.text[0] == '\0')
        error_set(&app->notice, "Nothing to find yet: %s starts a search.",
                  keymap_name(ACTION_SEARCH).text);
    list_search(list, &app->search, start);
}

void list_act(struct app *app, struct list *list, int action)
{
    const item_id selected = list_selected(list);
    const ptrdiff_t distance = keymap_distance(action, app->page_height);
    switch (action) {
    case ACTION_SORT_NEXT:
    case ACTION_SORT_PREVIOUS:
        step_sort_column(list, action == ACTION_SORT_NEXT ? 1 : -1);
        return;
    case ACTION_REVERSE:
        reverse(list);
        return;
    case ACTION_CLICK:
        click(app, list);
        app->has_subject |= app->mouse.line >= list->drawn.rows.top;
        return;
    case ACTION_PAGE_DOWN:
    case ACTION_PAGE_UP:
        turn_page(list, distance);
        break;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        step_match(app, list,
                   action == ACTION_NEXT_MATCH ? SEARCH_AFTER_CURSOR : SEARCH_BEFORE_CURSOR);
        break;
    case ACTION_FILTER:
        app_ask_filter(app);
        break;
    default:
        do
            list_move(list, distance);
        while (action == ACTION_LAST && list_read_rows(list, 1));
        if (list->is_tree)
            act_on_tree(list, action);
        break;
    }
    app->has_subject |= list_selected(list) != selected;
}
