/* The time axis, and what else stands above the lanes. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/text/safe.h"
#include "tui/views/timeline/board.h"

enum {
    LABEL_GAP = 4
};

/* In the unit that suits `largest`, so that the labels of one axis agree. */
static struct readable moment_like(int64_t time, int64_t precision, int64_t largest)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    size_t name = 0;
    int64_t unit = 1;
    for (; name + 1 < COUNT_OF(names) && largest >= unit * 1000; name++)
        unit *= 1000;
    int digits = 0;
    int64_t last_digit = unit;
    for (; last_digit > precision && last_digit > 1; last_digit /= 10)
        digits++;
    struct readable text;
    snprintf(text.text, sizeof text.text, "%" PRId64 "%s%.*" PRId64 " %s", time / unit,
             digits > 0 ? "." : "", digits, time % unit / last_digit, names[name]);
    return text;
}

struct readable timeline_moment(int64_t since_origin, int64_t precision)
{
    since_origin = since_origin > 0 ? since_origin : 0;
    return moment_like(since_origin,
                       precision < since_origin / 100 ? precision : since_origin / 100,
                       since_origin);
}

/* The least of 1, 2, 5, 10... that leaves room for the labels. */
static int64_t tick_interval(int64_t step, int64_t largest)
{
    int64_t interval = 1;
    for (int i = 0; interval <= largest / 3; i++) {
        const size_t width = strlen(moment_like(largest, interval, largest).text);
        if (interval / step >= (int64_t)width + LABEL_GAP)
            break;
        interval = i % 3 == 1 ? interval / 2 * 5 : interval * 2;
    }
    return interval;
}

void timeline_draw_ruler(int line, int left, struct timeline_window window, int64_t origin)
{
    const int64_t first = window.ts > origin ? window.ts - origin : 0;
    const int64_t last = timeline_window_end(window) - origin - 1;
    const int64_t interval = tick_interval(window.step, last);
    struct pen pen = {line, left, left + window.columns};
    for (int64_t time = (first + interval - 1) / interval * interval; time <= last;
         time += interval) {
        const struct readable label = moment_like(time, interval, last);
        const int column = left + (int)((origin + time - window.ts) / window.step);
        if (column < pen.column)
            continue;
        pen.column = column;
        draw_text(&pen, STYLE_ACCENT, text_is_utf8() ? "▏" : "|");
        if ((int)strlen(label.text) <= pen_room(&pen))
            draw_text(&pen, STYLE_PLAIN, label.text);
    }
}

/* The whole recording as a line, on which the window is thick. */
static void draw_overview(const struct board *board, int line)
{
    const struct timeline *timeline = &board->timeline;
    const int columns = board->window.columns;
    const int64_t step = (timeline->end - timeline->ts) / columns + 1;
    const int first = (int)((board->window.ts - timeline->ts) / step);
    const int last = (int)((timeline_window_end(board->window) - 1 - timeline->ts) / step);
    struct pen pen = pen_at_line(line);
    pen.end = board->gutter - 1;
    draw_text(&pen, STYLE_STRONG,
              readable_duration(board->place->zoom.step != 0 ? board->window.step * columns
                                                             : timeline->end - timeline->ts)
                  .text);
    pen = (struct pen){line, board->gutter, COLS};
    draw_repeated(&pen, STYLE_DIM, style_glyphs()->rule, first);
    draw_repeated(&pen, STYLE_ACCENT, text_is_utf8() ? "━" : "=", last - first + 1);
    draw_repeated(&pen, STYLE_DIM, style_glyphs()->rule, columns);
}

/* Highlights, on the ruler, the marked range or the one that is being marked. */
static void draw_range(const struct board *board, struct marked_range range, int line)
{
    const struct timeline_place *place = board->place;
    if (place->anchor.marked) {
        range = place->anchor;
        range.begin = place->has_item ? MIN(range.begin, place->item.ts) : range.begin;
        range.end = place->has_item ? MAX(range.end, place->item.end) : range.end;
    }
    if (!range.marked || range.end < board->window.ts ||
        range.begin >= timeline_window_end(board->window))
        return;
    const struct cells cells =
        board_cells(board, &(struct timeline_item){.ts = range.begin, .end = range.end});
    mvchgat(line, board->gutter + cells.first, cells.end - cells.first, A_REVERSE,
            (short)PAIR_NUMBER(style_attributes(STYLE_MATCH)), NULL);
}

void board_draw_heading(struct board *board, struct marked_range range, struct area area)
{
    if (area.height > 1)
        draw_overview(board, area.top);
    if (area.height > 2)
        board_draw_clock(board, area.top + 1);
    if (area.height > 0) {
        struct pen pen = {board->area.top - 1, 0, board->gutter - 1};
        char position[48];
        snprintf(position, sizeof position, "lane %zu/%zu", board->slot + 1, board->slots.count);
        draw_text(&pen, STYLE_DIM, position);
        timeline_draw_ruler(pen.line, board->gutter, board->window, board->timeline.origin);
        draw_range(board, range, pen.line);
    }
}
