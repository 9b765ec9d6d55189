/* Fitting a list's columns and rows to the screen. */
#include <stdio.h>
#include <sys/param.h>

#include "analyzer/text/safe.h"
#include "analyzer/text/units.h"
#include "tui/list.h"

enum {
    SHARE_WIDTH = 6,
    MAIN_COLUMNS = 3,
    NAME_ROOM = 24,       /* that the main columns leave */
    AMPLE_NAME_ROOM = 52, /* that the others leave */
    NARROWEST_WITH_BAR = 60,
    WIDEST_BAR = 24,
    INDENT = 2,
    SCROLL_MARGIN = 2,
};

struct layout {
    int widths[MAX_COLUMNS]; /* 0 where there is no room */
    int bar_width;
    int name_width;
    enum figure shared; /* the figure that shares and bars show */

    /* A tree too deep to indent shows each row's depth, and indents a window of its levels. */
    int depth_width;
    uint32_t first_depth, last_depth;
};

static int column_width(enum figure figure)
{
    int heading_and_arrow = (int)text_width(figure_infos[figure].heading) + 1;
    return MAX(heading_and_arrow, READABLE_WIDTH) + 1;
}

static void fit_columns(struct layout *layout, const struct measure *measure,
                        const struct list *list)
{
    enum figure sorted = list->order.figure;
    layout->shared = sorted == measure->self ? measure->self : measure->total;
    layout->bar_width = COLS >= NARROWEST_WITH_BAR ? MIN(COLS / 10, WIDEST_BAR) : 0;
    int room = COLS - 1 - SHARE_WIDTH - 1 - layout->bar_width - 2;

    enum figure essential = sorted == SORT_BY_NAME ? measure->total : sorted;
    room -= column_width(essential);
    for (size_t i = 0; i < measure->column_count; i++) {
        int width = column_width(measure->columns[i]);
        if (measure->columns[i] == essential) {
            layout->widths[i] = width;
        } else if (list_has_figure(list, measure->columns[i]) &&
                   room - width >= (i < MAIN_COLUMNS ? NAME_ROOM : AMPLE_NAME_ROOM)) {
            layout->widths[i] = width;
            room -= width;
        }
    }
    layout->name_width = room;
}

static void fit_depths(struct layout *layout, const struct list *list, size_t end_row)
{
    uint32_t shallowest = UINT32_MAX;
    uint32_t deepest = 0;
    for (size_t row = list->top; row < end_row; row++) {
        shallowest = MIN(shallowest, list->items[list->rows[row]].depth);
        deepest = MAX(deepest, list->items[list->rows[row]].depth);
    }
    uint32_t levels = (uint32_t)MAX(layout->name_width, 0) / 2 / INDENT;
    if (deepest > levels) {
        uint32_t selected = list->items[list_selected(list)].depth;
        layout->depth_width = (int)text_width(readable_exact(deepest).text);
        levels = levels * INDENT - MIN(levels, (uint32_t)layout->depth_width);
        layout->first_depth = MAX(shallowest, selected + 1 - MIN(levels, selected + 1));
    }
    layout->last_depth = layout->first_depth + levels;
}

static void scroll_to_cursor(struct list *list, size_t height)
{
    size_t margin = MIN(SCROLL_MARGIN, (height - 1) / 2);
    if (list->cursor < list->top || list->cursor > list->top + height)
        list->top = list->cursor - MIN(list->cursor, height / 2);
    else if (list->cursor < list->top + margin)
        list->top = list->cursor - MIN(list->cursor, margin);
    else if (list->cursor + margin >= list->top + height)
        list->top = list->cursor + margin + 1 - height;
    list->top = MIN(list->top, list->row_count - MIN(list->row_count, height));
}

static void draw_heading(struct pen *pen, const char *text, int width, const char *arrow)
{
    char heading[64];
    snprintf(heading, sizeof heading, "%s%s", text, arrow != NULL ? arrow : "");
    draw_right_aligned(pen, arrow != NULL ? STYLE_ACCENT : STYLE_STRONG, heading, width);
}

static const char *arrow_for(const struct list *list, enum figure figure)
{
    if (list->order.figure != figure)
        return NULL;
    return list->order.ascending ? style_glyphs()->ascending : style_glyphs()->descending;
}

static void draw_headings(struct pen pen, const struct list *list, const struct layout *layout,
                          const struct list_look *look)
{
    draw_heading(&pen, "share", 1 + SHARE_WIDTH, NULL);
    struct pen over_bar = {pen.line, pen.column + 1, pen.column + 1 + layout->bar_width};
    if (layout->shared != look->measure->total)
        draw_text(&over_bar, STYLE_STRONG, "(self)");
    pen.column = over_bar.end;
    for (size_t i = 0; i < look->measure->column_count; i++) {
        enum figure figure = look->measure->columns[i];
        if (layout->widths[i] > 0)
            draw_heading(&pen, figure_infos[figure].heading, layout->widths[i],
                         arrow_for(list, figure));
    }
    pen.column += 2;
    draw_heading(&pen, look->name_heading, 0, arrow_for(list, SORT_BY_NAME));
}

static void draw_branch(struct pen *pen, enum style style, const struct item *item,
                        const struct layout *layout)
{
    int level =
        (int)(MIN(MAX(item->depth, layout->first_depth), layout->last_depth) - layout->first_depth);
    if (layout->depth_width > 0) {
        draw_right_aligned(pen, style, readable_exact(item->depth).text, layout->depth_width);
        draw_repeated(pen, style, " ", 1 + level);
    } else {
        draw_repeated(pen, style, " ", level * INDENT);
    }
    if (item->first_child == 0)
        draw_repeated(pen, style, " ", INDENT);
    else if (item->unfolded[FOLDS_NOW])
        draw_text(pen, style, style_glyphs()->unfolded);
    else
        draw_text(pen, style, style_glyphs()->folded);
}

static void draw_label(struct pen *pen, enum style style, const struct item *item)
{
    if (item->detail == NULL) {
        draw_text(pen, style, item->name);
        return;
    }
    /* Details tell such rows apart, so a long name yields to one. */
    int end = pen->end;
    pen->end -= (int)MIN(text_width(item->detail) + 2, (size_t)pen_room(pen) * 2 / 3);
    draw_text(pen, style, item->name);
    pen->end = end;
    draw_repeated(pen, style, " ", 2);
    draw_tail(pen, style, item->detail);
}

static void draw_row(struct pen pen, const struct list *list, size_t row,
                     const struct layout *layout, const struct list_look *look)
{
    const struct item *item = &list->items[list->rows[row]];
    bool selected = row == list->cursor;
    enum style style = selected ? STYLE_SELECTED : STYLE_PLAIN;
    int64_t part = item->cost->figures[layout->shared];
    int64_t whole = list->items[0].cost->figures[look->measure->total];

    draw_text(&pen, style, selected ? ">" : " ");
    draw_right_aligned(&pen, style, readable_share(part, whole).text, SHARE_WIDTH);
    draw_text(&pen, style, " ");
    draw_bar(&pen, look->measure->bar_style,
             part > 0 && whole > 0 ? (double)part / (double)whole : 0, layout->bar_width);
    for (size_t i = 0; i < look->measure->column_count; i++) {
        enum figure figure = look->measure->columns[i];
        if (layout->widths[i] > 0)
            draw_right_aligned(&pen, style,
                               readable_figure(figure, item->cost->figures[figure]).text,
                               layout->widths[i]);
    }
    draw_repeated(&pen, style, " ", 2);
    if (look->is_tree)
        draw_branch(&pen, style, item, layout);
    bool highlighted = !selected && (matcher_accepts(matcher_for(look->search), item) ||
                                     matcher_accepts(matcher_for(&list->filter), item));
    draw_label(&pen, highlighted ? STYLE_MATCH : style, item);
    draw_repeated(&pen, style, " ", pen_room(&pen));
}

void list_draw(struct list *list, struct area area, const struct list_look *look)
{
    size_t height = (size_t)area.height - 1;
    scroll_to_cursor(list, height);
    size_t end_row = MIN(list->top + height, list->row_count);

    struct layout layout = {0};
    fit_columns(&layout, look->measure, list);
    fit_depths(&layout, list, end_row);
    draw_headings(pen_at_line(area.top), list, &layout, look);
    for (size_t row = list->top; row < end_row; row++)
        draw_row(pen_at_line(area.top + 1 + (int)(row - list->top)), list, row, &layout, look);
}
