/* The screen from top to bottom: title, banner, rows, rule, status and key bar. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analyzer/text/safe.h"
#include "analyzer/text/units.h"
#include "tui/app.h"

enum {
    MIN_COLUMNS = 32,
    MIN_LINES = 8,
    LINES_PER_WRAPPED_LINE =
        8, /* the banner and the status may each take this part of the screen */
    MAX_PATH_STEPS = 64,
};

static void draw_tab(struct pen *pen, enum style style, const char *title)
{
    draw_text(pen, style, " ");
    draw_text(pen, style, title);
    draw_text(pen, style, " ");
}

static void draw_title(const struct app *app)
{
    struct pen pen = pen_at_line(0);
    if (app->page.text != NULL) {
        draw_tab(&pen, STYLE_SELECTED, app->page.title);
        return;
    }
    for (const struct view *view = app->views; view < app->views + app->view_count; view++) {
        bool current = view == app->view;
        char title[32];
        snprintf(title, sizeof title, current ? "[%s]" : " %s ", view->type->title);
        draw_text(&pen, current ? STYLE_SELECTED : STYLE_PLAIN, title);
    }
    pen.column++;
    draw_tab(&pen, STYLE_ACCENT, app->measure->title);
    int64_t whole = app->view->list.items[0].cost->figures[app->measure->total];
    if (whole != QUERY_UNKNOWN)
        draw_text(&pen, STYLE_PLAIN, readable_figure(app->measure->total, whole).text);
    pen.column = MAX(pen.column + 2, COLS - (int)text_width(app->input_name));
    draw_tail(&pen, STYLE_PLAIN, app->input_name);
}

/* Takes lines from the top or the bottom of `rest`, for text that any bytes may be in. */
static void draw_paragraph(struct area *rest, bool at_top, enum style style, const char *text)
{
    char *safe = safe_copy(text);
    if (safe == NULL)
        return;
    int needed = draw_wrapped((struct area){0}, style, safe, 0);
    struct area area = {.height = MIN(MAX(needed, 1), LINES / LINES_PER_WRAPPED_LINE)};
    rest->height -= area.height;
    area.top = at_top ? rest->top : rest->top + rest->height;
    rest->top += at_top ? area.height : 0;
    draw_wrapped(area, style, safe, 0);
    free(safe);

    if (needed > area.height) {
        char hint[48];
        snprintf(hint, sizeof hint, "%s (%s: all)", style_glyphs()->ellipsis,
                 keymap_name(ACTION_DETAILS).text);
        struct pen pen = pen_at_line(area.top + area.height - 1);
        pen.column = COLS - (int)text_width(hint);
        draw_text(&pen, style, hint);
    }
}

/* The selected row's whole name, after as many of its ancestors as leave it on one line. */
static void draw_status(struct area *rest, const struct list *list)
{
    const struct item *item = &list->items[list_selected(list)];
    const char *separator = style_glyphs()->path_separator;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        return;

    const char *path[MAX_PATH_STEPS];
    size_t steps = 0;
    size_t width =
        text_width(style_glyphs()->ellipsis) + text_width(separator) + text_width(item->name);
    item_id above = item->parent;
    for (; above != 0 && steps < MAX_PATH_STEPS; above = list->items[above].parent) {
        width += text_width(list->items[above].name) + text_width(separator);
        if (width > (size_t)COLS)
            break;
        path[steps++] = list->items[above].name;
    }
    if (above != 0 && steps > 0)
        fprintf(out, "%s%s", style_glyphs()->ellipsis, separator);
    while (steps > 0)
        fprintf(out, "%s%s", path[--steps], separator);
    fputs(item->name, out);
    if (item->detail != NULL)
        fprintf(out, "  %s", item->detail);
    if (fclose(out) == 0)
        draw_paragraph(rest, false, STYLE_PLAIN, text);
    free(text);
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
    draw_tab(pen, STYLE_ACCENT, text);
    pen->column++;
}

/* A line under the rows that holds the filter, the search and the cursor's place. */
static void draw_rule(const struct app *app, int line)
{
    const struct list *list = &app->view->list;
    struct pen pen = pen_at_line(line);
    draw_repeated(&pen, STYLE_PLAIN, style_glyphs()->rule, COLS);
    pen.column = 1;
    if (list->filter.text[0] != '\0')
        draw_pattern(&pen, "filter", &list->filter,
                     (struct match_count){.count = list->filter_matches});
    if (app->search.text[0] != '\0')
        draw_pattern(&pen, "search", &app->search, list_count_matches(list, &app->search));

    char place[80];
    int width =
        snprintf(place, sizeof place, " %s/%s ", readable_exact((int64_t)list->cursor + 1).text,
                 readable_exact((int64_t)list->row_count).text);
    if (list->row_count > 0 && width < pen_room(&pen)) {
        pen.column = COLS - 1 - width;
        draw_text(&pen, STYLE_PLAIN, place);
    }
}

static void draw_view(struct app *app, struct area rest)
{
    struct view *view = app->view;
    if (app->banner.text[0] != '\0')
        draw_paragraph(&rest, true, STYLE_BANNER, app->banner.text);
    const char *advice = app_advice(app);
    if (advice != NULL) {
        draw_wrapped((struct area){rest.top + 1, rest.height - 1}, STYLE_PLAIN, advice, 0);
        return;
    }
    if (list_selected(&view->list) != 0)
        draw_status(&rest, &view->list);
    else
        rest.height--;
    rest.height--;
    draw_rule(app, rest.top + rest.height);
    const struct list_look look = {.measure = app->measure,
                                   .search = &app->search,
                                   .name_heading = view->name_heading,
                                   .is_tree = view->type->scope == SCOPE_TREE};
    list_draw(&view->list, rest, &look);
    app->page_height = rest.height - 1;
}

static int hint_width(enum action action, const char *label)
{
    return (int)(text_width(keymap_name(action).text) + 1 + text_width(label) + 2);
}

static void draw_hint(struct pen *pen, enum action action, const char *label)
{
    draw_text(pen, STYLE_ACCENT, keymap_name(action).text);
    draw_tab(pen, STYLE_PLAIN, label);
    pen->column++;
}

/* Help and quit come last and are always there; the others show as far as they fit. */
static void draw_key_bar(const struct app *app, struct pen *pen)
{
    int reserved = hint_width(ACTION_HELP, keymap[ACTION_HELP].label) +
                   hint_width(ACTION_QUIT, keymap[ACTION_QUIT].label) - 2;
    if (app->opened_from != NULL || app->search.text[0] != '\0' ||
        app->view->list.filter.text[0] != '\0')
        draw_hint(pen, ACTION_BACK, app->opened_from != NULL ? "back" : "clear");
    if (app->search.text[0] != '\0' &&
        hint_width(ACTION_NEXT_MATCH, "next") + reserved <= pen_room(pen))
        draw_hint(pen, ACTION_NEXT_MATCH, "next");
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        const struct binding *binding = &keymap[action];
        if (binding->label == NULL ||
            (binding->scope != SCOPE_ANY && binding->scope != app->view->type->scope))
            continue;
        if (action >= ACTION_HELP || hint_width(action, binding->label) + reserved <= pen_room(pen))
            draw_hint(pen, action, binding->label);
    }
}

static void draw_last_line(const struct app *app, struct pen *pen)
{
    if (app->typing != TYPING_NOTHING) {
        pen->end--; /* for the cursor */
        draw_text(pen, STYLE_ACCENT, app->typing == TYPING_SEARCH ? "Search: " : "Filter: ");
        draw_tail(pen, STYLE_PLAIN, app->typed.text);
    } else if (app->notice.message[0] != '\0') {
        draw_text(pen, STYLE_STRONG, app->notice.message);
    } else {
        draw_key_bar(app, pen);
    }
}

void app_draw(struct app *app)
{
    struct area body = {.top = 1, .height = LINES - 2};
    struct pen last_line = pen_at_line(LINES - 1);
    erase();
    if (COLS < MIN_COLUMNS || LINES < MIN_LINES) {
        char text[64];
        snprintf(text, sizeof text, "Too small: needs %dx%d. %s quits.", MIN_COLUMNS, MIN_LINES,
                 keymap_name(ACTION_QUIT).text);
        draw_wrapped((struct area){.height = LINES}, STYLE_PLAIN, text, 0);
    } else if (app->page.text != NULL) {
        draw_title(app);
        app->page_height = body.height;
        draw_hint(&last_line, ACTION_BACK, "close");
        if (page_draw(&app->page, body))
            draw_hint(&last_line, ACTION_PAGE_DOWN, "more");
    } else {
        draw_title(app);
        draw_view(app, body);
        draw_last_line(app, &last_line);
    }
    curs_set(app->typing != TYPING_NOTHING);
    move(last_line.line, MIN(last_line.column, COLS - 1));
    refresh();
}
