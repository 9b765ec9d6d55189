/* The cursor on the Memory view's chart. It sets the app's window, which ends at it. */
#ifndef TUI_VIEWS_MEMORY_CURSOR_H
#define TUI_VIEWS_MEMORY_CURSOR_H

#include "tui/views/chart.h"
#include "tui/views/memory/rows.h"

/* Zeroed, it is not shown. */
struct memory_cursor {
    bool is_shown;
    bool has_anchor; /* the other end of a range */
    int64_t ts, anchor;
    struct marked_range selected; /* the window that it last set */
};

/* Takes over a window that was set or cleared elsewhere. Returns what the list is to be of. */
enum memory_extent memory_cursor_adopt(struct memory_cursor *cursor, const struct app *app);

/* One that is not shown comes in from the edge. */
void memory_cursor_move(struct memory_cursor *cursor, const struct series *series, int columns);
void memory_cursor_toggle_range(struct memory_cursor *cursor, const struct series *series);

/* On failure the notice says why. */
void memory_cursor_select(struct memory_cursor *cursor, const struct series *series,
                          struct app *app);

struct chart_cursor memory_cursor_drawn(const struct memory_cursor *cursor);

#endif
