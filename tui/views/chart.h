/* A series over its process's life: a title, columns with the peak marked, and a time axis. */
#ifndef TUI_VIEWS_CHART_H
#define TUI_VIEWS_CHART_H

#include "analyzer/query/memory/series.h"
#include "tui/terminal/draw.h"

/* Draws one of the list in the top of `rest` and takes those lines; on a low screen, its title. */
void chart_draw(const series_list *list, size_t shown, struct area *rest);

/* Its exact figures, for the detail pane. */
void chart_describe(const struct series *series, FILE *out);

/* Takes the top line of `rest` if that leaves some for a list; else the pen has no room. */
struct pen take_line(struct area *rest);

#endif
