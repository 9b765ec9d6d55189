/* What the Diff view holds, and how that is drawn, described and saved. */
#ifndef TUI_VIEWS_DIFF_SCREEN_H
#define TUI_VIEWS_DIFF_SCREEN_H

#include <zlib.h>

#include "tui/views/diff/flame.h"
#include "tui/views/diff/runs.h"

struct diff_mode {
    enum {
        SHAPE_TREE,
        SHAPE_RANKING,
        SHAPE_FLAME,
        SHAPE_COUNT
    } shape;
    enum row_key ranked_by;
    bool self; /* without children, where the shape and the measure allow */
};

struct diff_state {
    struct diff_mode mode;
    struct diff_runs old, new;
    uLong selected, zoomed; /* in the flame graph: see `places` */
};

struct diff_screen {
    struct diff diff;
    int64_t *values;
    struct diff_flame flame; /* without a diff in the other shapes */
    uLong *places;           /* for each of its rows, a hash of the names on the path */
    char *title, *advice;
};

/* Row 0, the whole, if there is none. */
const struct diff_row *diff_selected_row(const struct view *view);

/* The view's callbacks. */
void diff_draw(struct app *app, struct view *view, struct area *rest);
void diff_status(const struct app *app, const struct view *view, FILE *out);
void diff_describe(const struct app *app, const struct view *view, FILE *out);
bool diff_save(struct app *app, struct view *view, FILE *out, enum table_format format);

#endif
