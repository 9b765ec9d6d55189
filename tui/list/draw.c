/* Fitting a list's columns and rows to the screen. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/short_name.h"
#include "analyzer/base/text/units.h"
#include "tui/list/list.h"

enum {
    SHARE_WIDTH = 6,
    MAIN_COLUMNS = 3,
    NAME_ROOM = 24,       /* that the main columns leave */
    AMPLE_NAME_ROOM = 52, /* that the others leave */
    NARROWEST_WITH_BAR = 60,
    WIDEST_BAR = 24,
    WIDEST_HEADING = 20,
    INDENT = 2,
    SCROLL_MARGIN = 2,
};

struct layout {
    int widths[MAX_COLUMNS]; /* 0 where there is no room */
    int bar_width;
    int name_width;
    const struct column *shared;

    /* A tree too deep to indent shows each row's depth, and indents a window of its levels. */
    int depth_width;
    uint32_t first_depth, last_depth;
};

static int column_width(const struct column *column)
{
    int heading_and_arrow = MIN((int)text_width(column->heading), WIDEST_HEADING) + 1;
    return MAX(heading_and_arrow, MAX(column->width, READABLE_WIDTH)) + 1;
}

const struct column *list_shared_column(const struct list *list)
{
    if (list->order.column >= 0 && list->columns[list->order.column].whole > 0)
        return &list->columns[list->order.column];
    for (int i = 0; i < list->column_count; i++) {
        if (list->columns[i].whole > 0)
            return &list->columns[i];
    }
    return NULL;
}

static void fit_columns(struct layout *layout, const struct list *list)
{
    int room = COLS - 1 - 2;
    layout->shared = list_shared_column(list);
    if (layout->shared != NULL) {
        layout->bar_width = COLS >= NARROWEST_WITH_BAR ? MIN(COLS / 10, WIDEST_BAR) : 0;
        room -= SHARE_WIDTH + 1 + layout->bar_width;
    }
    const int essential = MAX(list->order.column, 0);
    if (list->column_count > 0)
        room -= layout->widths[essential] = column_width(&list->columns[essential]);
    for (int i = 0; i < list->column_count; i++) {
        int width = column_width(&list->columns[i]);
        if (i != essential &&
            room - width >=
                (i < MAIN_COLUMNS || list->favours_columns ? NAME_ROOM : AMPLE_NAME_ROOM))
            room -= layout->widths[i] = width;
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
    char fitted[TEXT_FIT_SIZE(2 * WIDEST_HEADING)];
    text_fit(fitted, sizeof fitted, text, width > 0 ? WIDEST_HEADING : 2 * WIDEST_HEADING);
    char heading[sizeof fitted + 8];
    snprintf(heading, sizeof heading, "%s%s", fitted, arrow != NULL ? arrow : "");
    draw_right_aligned(pen, arrow != NULL ? STYLE_ACCENT : STYLE_STRONG, heading, width);
}

static const char *arrow_for(const struct list *list, int column)
{
    if (list->order.column != column)
        return NULL;
    return list->order.ascending ? style_glyphs()->ascending : style_glyphs()->descending;
}

static void draw_headings(struct pen pen, struct list *list, const struct layout *layout)
{
    pen.column++;
    if (layout->shared != NULL) {
        draw_heading(&pen, "share", SHARE_WIDTH, NULL);
        struct pen over_bar = {pen.line, pen.column + 1, pen.column + 1 + layout->bar_width};
        if (layout->shared != list->columns &&
            (int)text_width(layout->shared->heading) + 2 <= layout->bar_width) {
            draw_text(&over_bar, STYLE_STRONG, "(");
            draw_text(&over_bar, STYLE_STRONG, layout->shared->heading);
            draw_text(&over_bar, STYLE_STRONG, ")");
        }
        pen.column = over_bar.end;
    }
    list->drawn.columns_start = pen.column;
    for (int i = 0; i < list->column_count; i++) {
        if (layout->widths[i] > 0)
            draw_heading(&pen, list->columns[i].heading, layout->widths[i], arrow_for(list, i));
        list->drawn.column_ends[i] = pen.column;
    }
    pen.column += list->column_count > 0 ? 2 : 1;
    draw_heading(&pen, list->name_heading, 0, arrow_for(list, SORT_BY_NAME));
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
    if (!item_has_children(item))
        draw_repeated(pen, style, " ", INDENT);
    else if (item->unfolded[FOLDS_NOW])
        draw_text(pen, style, style_glyphs()->unfolded);
    else
        draw_text(pen, style, style_glyphs()->folded);
}

static void draw_name(struct pen *pen, enum style style, const struct list *list,
                      const struct item *item)
{
    char *shorter = item->is_function || list->names_functions
                        ? short_name(item->name, (size_t)pen_room(pen))
                        : NULL;
    (list->names_paths ? draw_tail : draw_text)(pen, style, shorter != NULL ? shorter : item->name);
    free(shorter);
}

static void draw_label(struct pen *pen, enum style style, const struct list *list,
                       const struct item *item)
{
    if (item->is_function)
        draw_text(pen, style, style_glyphs()->function);
    if (item->detail == NULL) {
        draw_name(pen, style, list, item);
        return;
    }
    /* Details tell such rows apart, so a long name yields to one. */
    int end = pen->end;
    pen->end -= (int)MIN(text_width(item->detail) + 2, (size_t)pen_room(pen) * 2 / 3);
    draw_name(pen, style, list, item);
    pen->end = end;
    draw_repeated(pen, style, " ", 2);
    draw_tail(pen, style, item->detail);
}

static void draw_share(struct pen *pen, enum style style, const struct list *list,
                       const struct item *item, const struct layout *layout)
{
    const int64_t part = item->is_aside ? 0 : column_weight(layout->shared, item);
    const int64_t whole = layout->shared->whole;
    const bool has_share = item->values != NULL && !item->is_aside;
    const bool is_change = item->style == STYLE_GROWN || item->style == STYLE_SHRUNK;
    draw_right_aligned(pen, style, has_share ? readable_share(part, whole).text : "", SHARE_WIDTH);
    draw_text(pen, style, " ");
    draw_bar(pen, is_change ? item->style : list->bar_style,
             part > 0 ? (double)part / (double)whole : 0, layout->bar_width);
}

static void draw_row(struct pen pen, const struct list *list, size_t row,
                     const struct layout *layout, const struct pattern *search)
{
    const struct item *item = &list->items[list->rows[row]];
    bool selected = row == list->cursor;
    enum style style = selected ? STYLE_SELECTED : item->style;

    draw_text(&pen, style, selected ? ">" : " ");
    if (layout->shared != NULL)
        draw_share(&pen, style, list, item, layout);
    for (int i = 0; i < list->column_count; i++) {
        if (layout->widths[i] > 0)
            draw_right_aligned(&pen, style, column_text(&list->columns[i], item).text,
                               layout->widths[i]);
    }
    draw_repeated(&pen, style, " ", list->column_count > 0 ? 2 : 1);
    if (list->is_tree)
        draw_branch(&pen, style, item, layout);
    bool highlighted = !selected && (matcher_accepts(matcher_for(search), item) ||
                                     matcher_accepts(matcher_for(&list->filter), item));
    draw_label(&pen, highlighted ? STYLE_MATCH : style, list, item);
    draw_repeated(&pen, selected ? style : STYLE_PLAIN, " ", pen_room(&pen));
}

void list_draw(struct list *list, struct area area, const struct pattern *search)
{
    const int headings = list->name_heading != NULL && area.height > 1;
    const struct area rows = list->drawn.rows =
        (struct area){area.top + headings, MAX(area.height - headings, 0)};
    if (rows.height == 0)
        return;
    scroll_to_cursor(list, (size_t)rows.height);
    size_t end_row = MIN(list->top + (size_t)rows.height, list->row_count);

    struct layout layout = {0};
    fit_columns(&layout, list);
    fit_depths(&layout, list, end_row);
    if (headings)
        draw_headings(pen_at_line(area.top), list, &layout);
    for (size_t row = list->top; row < end_row; row++)
        draw_row(pen_at_line(rows.top + (int)(row - list->top)), list, row, &layout, search);
}
