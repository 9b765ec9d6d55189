/* The lines around a view: the tabs, the rule under it, and the key bar or the prompt. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "tui/follow.h"
#include "tui/frame.h"

static void draw_padded(struct pen *pen, enum style style, const char *text)
{
    draw_text(pen, style, " ");
    draw_text(pen, style, text);
    draw_text(pen, style, " ");
}

/* The current tab is whole; the others get as many letters as there is room for. */
static int tab_width(const struct app *app, size_t id, int letters)
{
    const struct view *view = &app->views[id];
    if (view->type == NULL)
        return 0;
    const int length = (int)strlen(view->type->title);
    return view == app->view ? length + 4 : MIN(length, letters) + 2;
}

static int tabs_width(const struct app *app, int letters)
{
    int width = -1;
    for (size_t id = 0; id < VIEW_COUNT; id++)
        width += tab_width(app, id, letters);
    return width;
}

void draw_tabs(struct app *app)
{
    struct pen pen = pen_at_line(0);
    if (app->page.text != NULL) {
        draw_padded(&pen, STYLE_SELECTED, app->page.title);
        return;
    }
    int letters = 9;
    while (letters > 0 && tabs_width(app, letters) > COLS)
        letters--;
    const int gap = tabs_width(app, letters) + 3 * VIEW_COUNT <= COLS ? 2 : 1;
    for (size_t id = 0; id < VIEW_COUNT; id++) {
        const struct view *view = &app->views[id];
        const char key[] = {view_tabs[id].key, '\0'};
        char text[32];
        if (view == app->view) {
            snprintf(text, sizeof text, "[%s%s]", key, view->type->title);
            draw_text(&pen, STYLE_SELECTED, text);
        } else if (view->type != NULL) {
            draw_text(&pen, STYLE_ACCENT, key);
            snprintf(text, sizeof text, "%.*s", letters, view->type->title);
            draw_text(&pen, STYLE_PLAIN, text);
        }
        pen.column += view->type != NULL ? gap : 0;
        app->tab_ends[id] = pen.column;
    }
    pen.column = MAX(pen.column + 1, COLS - (int)text_width(app->input_name));
    if (pen_room(&pen) >= MIN((int)text_width(app->input_name), 8))
        draw_tail(&pen, STYLE_DIM, app->input_name);
}

static void draw_pattern(struct pen *pen, const char *label, const struct pattern *pattern,
                         struct match_count matches)
{
    char shown[TEXT_FIT_SIZE(20)];
    text_fit(shown, sizeof shown, pattern->text, 20);
    char text[sizeof shown + 96];
    if (matches.selected > 0)
        snprintf(text, sizeof text, "%s %s: %s of %s", label, shown,
                 readable_exact((int64_t)matches.selected).text,
                 readable_exact((int64_t)matches.count).text);
    else
        snprintf(text, sizeof text, "%s %s: %s match%s", label, shown,
                 matches.count > 0 ? readable_exact((int64_t)matches.count).text : "no",
                 matches.count > 1 ? "es" : "");
    draw_padded(pen, STYLE_ACCENT, text);
    pen->column++;
}

static void draw_measure(struct pen *pen, const struct app *app, const struct list *list)
{
    const char *own = app->view->measure_title;
    draw_padded(pen, STYLE_ACCENT, own != NULL ? own : measure_title(app_shown_measure(app)));
    if (list != NULL && list->column_count > 0 && list->columns[0].whole > 0) {
        draw_text(pen, STYLE_PLAIN,
                  readable_in(list->columns[0].unit, list->columns[0].whole).text);
        draw_text(pen, STYLE_PLAIN, " ");
    }
    pen->column++;
}

/* Takes at most two thirds of the line. */
static void draw_selection(struct pen *pen, const struct app *app)
{
    const struct view_type *type = app->view->type;
    struct selection typed = app->selection;
    char marked[64] = "";
    if (app->is_marked_by_key) {
        typed.of[SELECT_SINCE] = typed.of[SELECT_UNTIL] = NULL;
        snprintf(marked, sizeof marked, " the marked %s",
                 readable_duration(app->range.end - app->range.begin).text);
    }
    const bool ignores = type->shows_all_spans || (type->ignores_marks && app->is_marked_by_key);
    char *words = selection_words(&typed);
    char *text = memory_format("%s%s%s%s", ignores ? "not only" : "only", marked,
                               words[0] != '\0' ? " " : "", words);
    char shown[TEXT_FIT_SIZE(200)];
    text_fit(shown, sizeof shown, text, (size_t)MIN(COLS * 2 / 3, 200));
    draw_padded(pen, ignores ? STYLE_DIM : STYLE_MATCH, shown);
    pen->column++;
    free(text);
    free(words);
}

void draw_rule(const struct app *app, int line)
{
    const struct list *list = app_list(app);
    struct pen pen = pen_at_line(line);
    draw_repeated(&pen, STYLE_DIM, style_glyphs()->rule, COLS);
    pen.column = 1;
    if (app->follower != NULL) {
        char *state = follow_describe(app->follower);
        draw_padded(&pen, STYLE_MATCH, state);
        free(state);
        pen.column++;
    }
    if (selection_is_set(&app->selection))
        draw_selection(&pen, app);
    if (list != NULL && list->filter.text[0] != '\0')
        draw_pattern(&pen, "filter", &list->filter,
                     (struct match_count){.count = list->filter_matches});
    if (list != NULL && app->search.text[0] != '\0')
        draw_pattern(&pen, "search", &app->search, list_count_matches(list, &app->search));
    if (!app->view->type->ignores_measure)
        draw_measure(&pen, app, list);
    if (list == NULL || list->row_count == 0)
        return;

    char place[80];
    int width =
        snprintf(place, sizeof place, " %s%s/%s%s ", readable_exact((int64_t)list->cursor + 1).text,
                 list_lacks_rows(list, list->cursor) ? "+" : "",
                 readable_exact((int64_t)list->row_count).text,
                 list_lacks_rows(list, list->row_count) ? "+" : "");
    if (width < pen_room(&pen)) {
        pen.column = COLS - 1 - width;
        draw_text(&pen, STYLE_PLAIN, place);
    }
}

/* Leaves it out unless `reserved` columns stay free. */
static void draw_hint(struct pen *pen, key_code key, const char *label, int reserved)
{
    const struct key_name name = keymap_key_name(key);
    if ((int)(text_width(name.text) + 1 + text_width(label)) + reserved > pen_room(pen))
        return;
    draw_text(pen, STYLE_ACCENT, name.text);
    draw_padded(pen, STYLE_PLAIN, label);
    pen->column++;
}

/* Help and quit come last and are always there; the others show as far as they fit. */
static void draw_key_bar(const struct app *app, struct pen *pen)
{
    const int reserved = (int)strlen("  ? help  q quit");
    const struct bindings bindings = app_bindings(app);
    const bool searching = app->search.text[0] != '\0';
    if (!app->view->loaded)
        draw_hint(pen, '\r', "try again", reserved);
    const bool shows_back = app->opened_from != NULL || searching ||
                            app->view->list.filter.text[0] != '\0' ||
                            selection_is_set(&app->selection);
    if (shows_back)
        draw_hint(pen, ESCAPE_KEY, app->opened_from != NULL ? "back" : "clear", reserved);
    if (app->banner.text[0] != '\0' && app->view != &app->views[VIEW_INFO] &&
        app->opened_from == NULL && !searching)
        draw_hint(pen, (key_code)view_tabs[VIEW_INFO].key, "Info", reserved);
    if (searching && bindings_action(&bindings, 'n') == ACTION_NEXT_MATCH)
        draw_hint(pen, 'n', "next", reserved);
    for (size_t i = 0; i < bindings.count; i++) {
        const struct binding *binding = &bindings.items[i];
        const bool is_last = binding->action == ACTION_HELP || binding->action == ACTION_QUIT;
        if (binding->label != NULL && (binding->action != ACTION_BACK || !shows_back))
            draw_hint(pen, binding->keys[0], binding->label, is_last ? 0 : reserved);
    }
}

/* Scrolls sideways to keep the cursor in sight, and leaves the pen there. */
static void draw_question(const struct app *app, struct pen *pen)
{
    const struct line *line = &app->line;
    char *before = memory_copy_text(line->text, line->cursor);
    draw_text(pen, STYLE_ACCENT, app->question.label);
    pen->end -= 1 + MIN((int)text_width(line->text + line->cursor), pen_room(pen) / 3);
    draw_tail(pen, STYLE_PLAIN, before);
    draw_text(&(struct pen){pen->line, pen->column, COLS}, STYLE_PLAIN, line->text + line->cursor);
    free(before);
}

void draw_last_line(const struct app *app)
{
    struct pen pen = pen_at_line(LINES - 1);
    if (app->page.text != NULL) {
        draw_hint(&pen, ESCAPE_KEY, "close", 0);
        if (app->page.has_more)
            draw_hint(&pen, keymap[ACTION_PAGE_DOWN].keys[0], "more", 0);
    } else if (app->question.label != NULL) {
        draw_question(app, &pen);
    } else if (app->notice.message[0] != '\0') {
        draw_text(&pen, STYLE_STRONG, app->notice.message);
    } else {
        draw_key_bar(app, &pen);
    }
    move(pen.line, MIN(pen.column, COLS - 1));
}
