/* What a key does: at the prompt, on a page, or in a view. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "analyzer/base/memory.h"
#include "tui/follow.h"
#include "tui/frame.h"

enum {
    ROWS_PER_NOTCH = 3
};

void app_edit_file(struct app *app, const char *path, int64_t line)
{
    /* The variable may hold options, so a shell splits it; the file's name stays one word. */
    char script[] = "exec ${VISUAL:-${EDITOR:-vi}} \"$@\"";
    char *place = memory_format("+%" PRId64, MAX(line, 1));
    char *file = memory_format("%s%s", path[0] == '/' ? "" : "./", path);
    char *arguments[] = {(char[]){"sh"}, (char[]){"-c"}, script, (char[]){"sh"}, place, file, NULL};
    const int status = terminal_run(arguments);
    if (status == -1)
        error_set(&app->notice, "Cannot start the editor: %s", strerror(errno));
    else if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
        error_set(&app->notice, "The editor was not found: set $VISUAL or $EDITOR.");
    else if (status != 0)
        error_set(&app->notice, "The editor failed.");
    free(place);
    free(file);
}

static bool view_acts(struct app *app, int action)
{
    struct view *view = app->view;
    return view->loaded && view->type->act != NULL &&
           (app_advice(app) == NULL || action >= ACTION_OWN) && view->type->act(app, view, action);
}

static void go_back(struct app *app)
{
    struct list *list = app_list(app);
    if (app->opened_from != NULL && !app_has_moved_since_jump(app)) {
        app->view = app->opened_from;
        app->opened_from = NULL;
        app->has_subject = true;
    } else if (app->search.text[0] != '\0') {
        app->search = (struct pattern){0};
        view_acts(app, ACTION_SEARCH_CHANGED);
    } else if (list != NULL && list->filter.text[0] != '\0') {
        list_filter(list, &(struct pattern){0});
    } else if (!view_acts(app, ACTION_BACK) && selection_is_set(&app->selection)) {
        app_clear_selection(app);
    }
}

static void show_titled_view(struct app *app, struct view *view, const char *text)
{
    (void)view;
    enum view_id id = 0;
    while (id < VIEW_COUNT && strncasecmp(view_tabs[id].type->title, text, strlen(text)) != 0)
        id++;
    if (id == VIEW_COUNT)
        error_set(&app->notice, "No view's title begins with '%s'.", text);
    else if (text[0] != '\0')
        app_show_view(app, id);
}

static bool frame_acts(struct app *app, int action)
{
    switch (action) {
    case ACTION_NEXT_VIEW:
    case ACTION_PREVIOUS_VIEW:
        app_step_view(app, action == ACTION_NEXT_VIEW ? 1 : -1);
        return true;
    case ACTION_NAME_VIEW:
        app_ask(app, (struct question){.label = "View: ", .accept = show_titled_view});
        return true;
    case ACTION_MEASURE:
    case ACTION_PREVIOUS_MEASURE:
        app_set_measure(app, measures_step(&app->measures, app->view->scope, app->measure,
                                           action == ACTION_MEASURE ? 1 : -1));
        return true;
    case ACTION_SEARCH:
        if (app_advice(app) == NULL)
            app_ask_search(app);
        return true;
    case ACTION_SELECT:
        app_ask_selection(app);
        return true;
    case ACTION_ONLY:
    case ACTION_HIDE:
        app_select_subject(app, action == ACTION_HIDE);
        return true;
    case ACTION_DETAILS:
        app->shows_details = !app->shows_details;
        return true;
    case ACTION_ALL_DETAILS:
        page_open(&app->page, "Details", app_details(app));
        return true;
    case ACTION_SAVE:
        app_ask_to_save(app);
        return true;
    case ACTION_PAUSE:
        follow_toggle_pause(app->follower);
        return true;
    case ACTION_HELP: {
        const struct bindings bindings = app_bindings(app);
        page_open_help(&app->page, app->view->type->title, &bindings);
        return true;
    }
    case ACTION_QUIT:
        app->quitting = true;
        return true;
    default:
        return false;
    }
}

static void act(struct app *app, int action)
{
    const struct view *view = app->view;
    if (action == ACTION_BACK) {
        go_back(app);
    } else if (view_acts(app, action)) {
        app->has_subject |= app->view == view;
    } else if (!frame_acts(app, action) && app_list(app) != NULL) {
        list_act(app, app_list(app), action);
    }
}

static void click(struct app *app)
{
    if (app->mouse.line == 0) {
        size_t id = 0;
        while (id < VIEW_COUNT && app->mouse.column >= app->tab_ends[id])
            id++;
        if (id < VIEW_COUNT)
            app_show_view(app, (enum view_id)id);
        return;
    }
    const struct list *list = app_list(app);
    const int line = list != NULL ? app->mouse.line - list->drawn.rows.top : -1;
    const bool on_cursor =
        line >= 0 && line < list->drawn.rows.height && list->top + (size_t)line == list->cursor;
    act(app, on_cursor ? ACTION_OPEN : ACTION_CLICK);
}

static void use_mouse(struct app *app, struct mouse_event event)
{
    const bool up = event.kind == MOUSE_WHEEL_UP;
    app->mouse.line = event.line;
    app->mouse.column = event.column;
    if (event.kind == MOUSE_CLICK) {
        if (app->page.text == NULL)
            click(app);
    } else if (app->page.text != NULL ||
               !view_acts(app, up ? ACTION_WHEEL_UP : ACTION_WHEEL_DOWN)) {
        for (int i = 0; i < ROWS_PER_NOTCH; i++) {
            if (app->page.text != NULL)
                page_act(&app->page, up ? ACTION_UP : ACTION_DOWN, app->page_height);
            else
                act(app, up ? ACTION_UP : ACTION_DOWN);
        }
    }
}

static void use_key(struct app *app, key_code key)
{
    const struct bindings bindings = app_bindings(app);
    const int action = bindings_action(&bindings, key);
    enum view_id tab = 0;
    while (tab < VIEW_COUNT && (key == 0 || (key_code)view_tabs[tab].key != key))
        tab++;
    if (tab < VIEW_COUNT && (action == ACTION_NONE || action == ACTION_GO_TO_VIEW))
        app_show_view(app, tab);
    else if (!app->view->loaded && keymap_action(key) == ACTION_OPEN)
        app->view->stale = true;
    else if (action != ACTION_NONE)
        act(app, action);
}

void app_handle_key(struct app *app, key_code key)
{
    const struct mouse_event mouse = terminal_mouse_event(key);
    if (key == FUNCTION_KEY(KEY_RESIZE))
        return;
    app->notice.message[0] = '\0';
    if (keymap_action(key) == ACTION_REDRAW)
        clearok(curscr, true);
    else if (keymap_action(key) == ACTION_MOUSE)
        error_set(&app->notice, terminal_toggle_mouse() ? "The mouse clicks and scrolls."
                                                        : "The mouse selects text.");
    else if (app->question.label != NULL)
        app_type_key(app, key);
    else if (terminal_pasted_character(key) != 0)
        error_set(&app->notice, "Start a search, a filter or a query before pasting.");
    else if (mouse.kind != MOUSE_NONE)
        use_mouse(app, mouse);
    else if (app->page.text != NULL)
        page_act(&app->page, keymap_action(key), app->page_height);
    else
        use_key(app, key);
    app_refresh(app);
}
