/* A series over its process's life: a title, columns with the peak marked, and a time axis. */
#ifndef TUI_VIEWS_CHART_H
#define TUI_VIEWS_CHART_H

#include "analyzer/query/memory/series.h"
#include "tui/terminal/draw.h"

/* A moment of the chart or, from `begin` on, a range. */
struct chart_cursor {
    bool is_shown;
    bool is_range;
    int64_t begin, end;
};

/* The moment so many of the chart's columns later, within the series. */
int64_t chart_move(const struct series *series, int64_t ts, int columns);

/* Draws one of the list in the top of `rest` and takes those lines; on a low screen, its title. */
void chart_draw(const series_list *list, size_t shown, struct chart_cursor cursor,
                struct area *rest);

/* Its exact figures, for the detail pane. */
void chart_describe(const struct series *series, FILE *out);

/* Takes the top line of `rest` if that leaves some for a list; else the pen has no room. */
struct pen take_line(struct area *rest);

#endif
