#include "tui/views/chart.h"

#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "tui/views/timeline/board.h"

enum {
    AXIS_WIDTH = READABLE_WIDTH + 2,
    LOWEST_CHART = 2,
    TALLEST_CHART = 20,
    LINES_FOR_LIST = 3,
};

struct pen take_line(struct area *rest)
{
    if (rest->height <= LINES_FOR_LIST)
        return (struct pen){.line = rest->top};
    rest->height--;
    return pen_at_line(rest->top++);
}

static bool is_in_bytes(const struct series *series)
{
    return series->kind == SERIES_HEAP || series->kind == SERIES_RESIDENT;
}

static struct readable text_of(const struct series *series, int64_t value)
{
    return is_in_bytes(series) ? readable_size(value) : readable_count(value);
}

/* As --since counts it. */
static int64_t offset_of(const struct series *series, int64_t ts)
{
    return MIN(figure_add(ts, -MAX(series->origin, -INT64_MAX)), INT64_MAX / 4);
}

static int64_t time_until(const struct series *series, int64_t ts)
{
    return MIN(figure_add(ts, -MAX(series->begin, -INT64_MAX)), INT64_MAX / 4);
}

static struct timeline_window window_of(const struct series *series)
{
    const int64_t life = time_until(series, series->end);
    struct timeline_window window = {.step = life / MAX(COLS - AXIS_WIDTH - 1, 1) + 1};
    window.columns = (int)(life / window.step) + 1;
    return window;
}

/* A cursor stands for all up to the end of its column. */
static int column_before(const struct series *series, struct timeline_window window, int64_t ts)
{
    return (int)MIN(MAX(time_until(series, ts) - 1, 0) / window.step, window.columns - 1);
}

int64_t chart_move(const struct series *series, int64_t ts, int columns)
{
    const struct timeline_window window = window_of(series);
    const int column = column_before(series, window, ts) + columns;
    return figure_add(series->begin, (MIN(MAX(column, 0), window.columns - 1) + 1) * window.step);
}

static void draw_title(struct pen pen, const series_list *list, size_t shown)
{
    const struct series *series = &list->items[shown];
    char *figures =
        memory_format(": %s%s %s at %s, %s at %s", series->estimated ? "estimated " : "",
                      series->kind == SERIES_RESIDENT ? "highest sample" : "peak",
                      text_of(series, series->peak).text,
                      readable_duration(offset_of(series, series->peak_ts)).text,
                      text_of(series, series->last).text, series->died ? "death" : "the end");
    char *title = memory_format("%s%s%s%s", series->kind == SERIES_HEAP ? "live in " : "",
                                series->name, series->process != NULL ? " of " : "",
                                series->process != NULL ? series->process : "");
    char place[48] = "";
    if (list->count > 1)
        snprintf(place, sizeof place, " %zu/%zu", shown + 1, list->count);
    const int end = pen.end;
    pen.end = MAX(end - (int)(text_width(figures) + text_width(place)), end / 3);
    draw_text(&pen, STYLE_ACCENT, title);
    pen.end = end;
    draw_text(&pen, STYLE_PLAIN, figures);
    draw_right_aligned(&pen, STYLE_DIM, place, pen_room(&pen));
    free(title);
    free(figures);
}

static int64_t unknown_in(const struct series *series, struct timeline_window window, int column)
{
    const int64_t start = figure_add(series->begin, window.step * column);
    return stretches_overlap(&series->unknown,
                             (struct time_range){start, figure_add(start, window.step)});
}

/* The most that it was in each column; QUERY_UNKNOWN before its first point, and where events are
 * missing. A level is then not known until it is set again. To be freed. */
static int64_t *column_values(const struct series *series, struct timeline_window window)
{
    int64_t *values = memory_zeroed((size_t)window.columns, sizeof *values);
    const struct series_point *point = series->points.items;
    const struct series_point *end = point + series->points.count;
    int64_t carried = QUERY_UNKNOWN;
    for (int column = 0; column < window.columns; column++) {
        const bool is_unknown = unknown_in(series, window, column) == window.step;
        if (is_unknown && series->kind == SERIES_LEVEL)
            carried = QUERY_UNKNOWN;
        values[column] = is_unknown ? QUERY_UNKNOWN : carried;
        for (; point < end && time_until(series, point->ts) / window.step <= column; point++) {
            values[column] = MAX(values[column], point->high);
            carried = point->value;
        }
    }
    return values;
}

/* The baseline is 0, or the least value if that is lower. Anything above it shows. */
static void draw_columns(const struct series *series, const int64_t *values, int count,
                         struct area area)
{
    const int64_t base = MIN(series->least, 0);
    const double range = MAX((double)series->peak - (double)base, 1);
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_at_line(area.top + line);
        if (line == 0 || line == area.height - 1)
            draw_right_aligned(&pen, STYLE_DIM,
                               text_of(series, line == 0 ? series->peak : base).text,
                               AXIS_WIDTH - 1);
        pen.column = AXIS_WIDTH;
        for (int i = 0; i < count; i++) {
            const double share = values[i] > base ? ((double)values[i] - (double)base) / range : 0;
            const int steps = MAX((int)(share * area.height * BAR_STEPS + 0.5), values[i] > base);
            const int here = steps - (area.height - 1 - line) * BAR_STEPS;
            draw_repeated(&pen, STYLE_MEMORY_BAR,
                          style_glyphs()->column[MIN(MAX(here, 0), BAR_STEPS)], 1);
        }
    }
}

/* Hatches the columns that have no value for lack of events. One that lacks only some of its
 * events has its top cell hatched. */
static void draw_unknown(const struct series *series, const int64_t *values,
                         struct timeline_window window, struct area area)
{
    bool is_lost = false;
    for (int first = 0, end = 0; first<window.columns; first = end> first ? end : first + 1) {
        for (end = first; end < window.columns; end++) {
            is_lost |= unknown_in(series, window, end) > 0;
            if (!is_lost || values[end] != QUERY_UNKNOWN)
                break;
        }
        const bool is_partial = end == first && unknown_in(series, window, first) > window.step / 8;
        for (int line = 0; line < (end > first ? area.height : is_partial); line++)
            draw_not_known(
                (struct pen){area.top + line, AXIS_WIDTH + first, AXIS_WIDTH + MAX(end, first + 1)},
                line == area.height / 2);
    }
}

static void mark_peak(const struct series *series, const int64_t *values, int count, int line)
{
    int column = 0;
    while (column < count - 1 && values[column] != series->peak)
        column++;
    struct pen pen = {line, AXIS_WIDTH + column, COLS};
    const bool word_first = column > count / 2;
    pen.column -= word_first ? (int)text_width("peak ") : 0;
    draw_text(&pen, STYLE_STRONG, word_first ? "peak " : "");
    draw_text(&pen, STYLE_STRONG, text_is_utf8() ? "▼" : "v");
    draw_text(&pen, STYLE_STRONG, word_first ? "" : " peak");
}

static void mark_cursor(const struct series *series, struct timeline_window window,
                        struct chart_cursor cursor, int line)
{
    const int last = column_before(series, window, cursor.end);
    const int first =
        cursor.is_range ? column_before(series, window, figure_add(cursor.begin, 1)) : last;
    struct pen pen = {line, AXIS_WIDTH + MIN(first, last), COLS};
    draw_repeated(&pen, STYLE_MATCH, style_glyphs()->rule, MAX(last - first, 0));
    draw_text(&pen, STYLE_MATCH, text_is_utf8() ? "▼" : "v");
    char *text = memory_format(
        " %s ", readable_duration(time_until(series, MIN(cursor.end, series->end))).text);
    if (pen_room(&pen) < (int)text_width(text))
        pen.column = MAX(AXIS_WIDTH + first - (int)text_width(text), 0);
    draw_text(&pen, STYLE_STRONG, text);
    free(text);
}

void chart_draw(const series_list *list, size_t shown, struct chart_cursor cursor,
                struct area *rest)
{
    const struct series *series = &list->items[shown];
    draw_title(take_line(rest), list, shown);
    /* By the screen, so that it keeps its height while the status line grows and shrinks. */
    const int height = MIN(MIN(LINES * 2 / 7 - 1, TALLEST_CHART), rest->height / 2 - 2);
    if (height < LOWEST_CHART)
        return;
    const struct timeline_window window = window_of(series);
    int64_t *values = column_values(series, window);
    if (cursor.is_shown)
        mark_cursor(series, window, cursor, rest->top);
    else
        mark_peak(series, values, window.columns, rest->top);
    draw_columns(series, values, window.columns, (struct area){rest->top + 1, height});
    draw_unknown(series, values, window, (struct area){rest->top + 1, height});
    timeline_draw_ruler(rest->top + 1 + height, AXIS_WIDTH, window,
                        -offset_of(series, series->begin));
    free(values);
    rest->top += height + 2;
    rest->height -= height + 2;
}

void chart_describe(const struct series *series, FILE *out)
{
    const char *unit = is_in_bytes(series) ? " B" : "";
    text_print(out, series->name);
    fprintf(out, ": peak %s%s after %s ns, last %s%s", readable_exact(series->peak).text, unit,
            readable_exact(offset_of(series, series->peak_ts)).text,
            readable_exact(series->last).text, unit);
    if (series->kind == SERIES_LEVEL)
        fprintf(out, ", least %s, set %s time%s", readable_exact(series->least).text,
                readable_exact(series->changes).text, plural(series->changes));
    fputc('\n', out);
}
