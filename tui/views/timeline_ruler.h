/* The time axis. */
#ifndef TUI_VIEWS_TIMELINE_RULER_H
#define TUI_VIEWS_TIMELINE_RULER_H

#include "analyzer/query/timeline.h"
#include "analyzer/text/units.h"

/* The time since `origin`, with the digits that tell moments `precision` apart: "1.2045 s". */
struct readable timeline_moment(int64_t since_origin, int64_t precision);

/* Ticks at round times since `origin`; the window's first column is the screen's `left`. */
void timeline_draw_ruler(int line, int left, struct timeline_window window, int64_t origin);

#endif
