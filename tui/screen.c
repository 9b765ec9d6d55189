/* The screen from top to bottom: tabs, banner, view, rule, status or details, and key bar. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "tui/frame.h"

enum {
    MIN_COLUMNS = 32,
    MIN_LINES = 8,
    LINES_PER_WRAPPED_LINE =
        8, /* the banner and the status may each take this part of the screen */
    MAX_PATH_STEPS = 64,
    TALLEST_PANE = 16,
};

/* Draws safe text, and `hint` at the end if it does not fit. */
static void draw_paragraph(struct area area, enum style style, const char *safe, const char *hint)
{
    if (draw_wrapped(area, style, safe, 0) <= area.height)
        return;
    char text[48];
    snprintf(text, sizeof text, "%s (%s)", style_glyphs()->ellipsis, hint);
    struct pen pen = pen_at_line(area.top + area.height - 1);
    pen.column = COLS - (int)text_width(text);
    draw_text(&pen, style, text);
}

static int wrapped_height(const char *safe)
{
    const int needed = draw_wrapped((struct area){0}, STYLE_PLAIN, safe, 0);
    return MIN(MAX(needed, 1), LINES / LINES_PER_WRAPPED_LINE);
}

/* The selected row's whole name, after as many of its ancestors as leave it on one line. */
static void print_path(FILE *out, const struct list *list)
{
    const struct item *item = &list->items[list_selected(list)];
    const char *separator = style_glyphs()->path_separator;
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
}

static char *status_of(const struct app *app)
{
    const struct list *list = app_list(app);
    struct writing writing;
    FILE *out = writing_begin(&writing);
    if (app_advice(app) == NULL && app->view->type->status != NULL)
        app->view->type->status(app, app->view, out);
    if (ftell(out) == 0 && list != NULL && list_selected(list) != 0)
        print_path(out, list);
    char *text = writing_end(&writing);
    char *safe = safe_copy(text);
    free(text);
    return safe;
}

static void draw_banner(const struct app *app, struct area *rest)
{
    char *safe = safe_copy(app->banner.text);
    const int height = wrapped_height(safe);
    draw_paragraph((struct area){rest->top, height},
                   app->banner.is_grave ? STYLE_BANNER : STYLE_DIM, safe, "0: Info");
    rest->top += height;
    rest->height -= height;
    free(safe);
}

static void draw_view(struct app *app, struct area rest)
{
    struct view *view = app->view;
    app->page_height = rest.height;
    if (app_advice(app) != NULL) {
        char *safe = safe_lines(app_advice(app));
        draw_wrapped((struct area){rest.top + 1, rest.height - 1}, STYLE_PLAIN, safe, 0);
        free(safe);
        return;
    }
    if (view->type->draw != NULL)
        view->type->draw(app, view, &rest);
    if (view->list.items != NULL) {
        list_draw(&view->list, rest, &app->search);
        app->page_height = MAX(view->list.drawn.rows.height, 1);
    }
}

static char *footer_of(const struct app *app)
{
    return app->shows_details ? app_details(app) : status_of(app);
}

static void draw_body(struct app *app, struct area rest)
{
    /* As far as a page up or down could show. */
    if (app_list(app) != NULL)
        list_read_rows(app_list(app), 2 * (size_t)LINES);
    if (app->banner.text[0] != '\0')
        draw_banner(app, &rest);
    char *footer = footer_of(app);
    const int height = app->shows_details ? MIN(MAX(rest.height * 2 / 5, 1), TALLEST_PANE)
                                          : wrapped_height(footer);
    free(footer);
    rest.height -= height + 1;
    draw_view(app, rest);
    draw_rule(app, rest.top + rest.height);

    /* Once more, since a view may learn what is under its cursor only by drawing. */
    footer = footer_of(app);
    draw_paragraph((struct area){rest.top + rest.height + 1, height}, STYLE_PLAIN, footer,
                   "D: all");
    free(footer);
}

void app_draw(struct app *app)
{
    const struct area body = {.top = 1, .height = LINES - 2};
    erase();
    if (COLS < MIN_COLUMNS || LINES < MIN_LINES) {
        char text[64];
        snprintf(text, sizeof text, "Too small: needs %dx%d. %s quits.", MIN_COLUMNS, MIN_LINES,
                 keymap_name(ACTION_QUIT).text);
        draw_wrapped((struct area){.height = LINES}, STYLE_PLAIN, text, 0);
    } else {
        draw_tabs(app);
        if (app->page.text != NULL) {
            app->page_height = body.height;
            page_draw(&app->page, body);
        } else {
            draw_body(app, body);
        }
        draw_last_line(app);
    }
    curs_set(app->question.label != NULL);
    terminal_show(stdscr);
}
