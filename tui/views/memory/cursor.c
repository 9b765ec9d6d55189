#include "tui/views/memory/cursor.h"

#include <sys/param.h>

#include "tui/frame.h"

static bool is_range(const struct memory_cursor *cursor)
{
    return cursor->has_anchor && cursor->anchor != cursor->ts;
}

enum memory_extent memory_cursor_adopt(struct memory_cursor *cursor, const struct app *app)
{
    const struct marked_range range = app->range;
    if (!app->is_marked_by_key)
        *cursor = (struct memory_cursor){0};
    else if (range.begin != cursor->selected.begin || range.end != cursor->selected.end)
        *cursor = (struct memory_cursor){true, true, range.end, range.begin, range};
    if (!range.marked)
        return MEMORY_WHOLE;
    return cursor->is_shown && !is_range(cursor) ? MEMORY_MOMENT : MEMORY_RANGE;
}

void memory_cursor_move(struct memory_cursor *cursor, const struct series *series, int columns)
{
    if (!cursor->is_shown)
        cursor->ts = columns < 0 ? series->end : series->begin;
    cursor->is_shown = true;
    cursor->ts = chart_move(series, cursor->ts, columns);
}

void memory_cursor_toggle_range(struct memory_cursor *cursor, const struct series *series)
{
    if (!cursor->is_shown)
        memory_cursor_move(cursor, series, 0);
    cursor->has_anchor = !cursor->has_anchor;
    cursor->anchor = cursor->ts;
}

void memory_cursor_select(struct memory_cursor *cursor, const struct series *series,
                          struct app *app)
{
    const struct chart_cursor drawn = memory_cursor_drawn(cursor);
    const struct marked_range range = {true, drawn.is_range ? drawn.begin : series->begin,
                                       drawn.end};
    if (!app_need_allocations(app, &app->notice) || !app_mark_range(app, range))
        return;
    cursor->selected = app->range;
    if (cursor->has_anchor && !drawn.is_range)
        error_set(&app->notice, "Move the cursor to see what grew from here.");
}

struct chart_cursor memory_cursor_drawn(const struct memory_cursor *cursor)
{
    if (!is_range(cursor))
        return (struct chart_cursor){cursor->is_shown, false, cursor->ts, cursor->ts};
    return (struct chart_cursor){true, true, MIN(cursor->anchor, cursor->ts),
                                 MAX(cursor->anchor, cursor->ts)};
}
