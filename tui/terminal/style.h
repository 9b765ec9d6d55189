/* Colours and symbols for what the terminal and the locale can show. */
#ifndef TUI_TERMINAL_STYLE_H
#define TUI_TERMINAL_STYLE_H

#include <curses.h>
#include <stdbool.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_SELECTED,
    STYLE_MATCH,
    STYLE_ACCENT,
    STYLE_BANNER,
    STYLE_TIME_BAR,
    STYLE_MEMORY_BAR,
    STYLE_DIM,
    STYLE_WARNING,
    STYLE_GROWN, /* text; without colours it looks like STYLE_SHRUNK, so show a sign too */
    STYLE_SHRUNK,

    /* Boxes: dark text on a coloured ground. Without colours only the first two differ from plain
     * text, so boxes need edges then. */
    STYLE_BOX_SELECTED,
    STYLE_BOX_MATCH,
    STYLE_BOX_NEUTRAL,
    STYLE_BOX_GROWN, /* three, from faint to strong */
    STYLE_BOX_SHRUNK = STYLE_BOX_GROWN + 3,
    STYLE_BOX_NAMED = STYLE_BOX_SHRUNK + 3,
    STYLE_COUNT = STYLE_BOX_NAMED + 12,
};

enum {
    BAR_STEPS = 8
};

struct glyphs {
    const char *folded, *unfolded;
    const char *ascending, *descending;
    const char *path_separator;
    const char *ellipsis;
    const char *rule;
    const char *bar[BAR_STEPS + 1];    /* one cell, from empty to full */
    const char *column[BAR_STEPS + 1]; /* the same, filling upwards */
    const char *edge;
    const char *function; /* before its name, among passes */
    const char *called_from;
    const char *running, *partly_running, *waiting;
};

/* Call once curses has started. */
void style_start(void);
attr_t style_attributes(enum style style);
bool style_has_color(void);

/* A box's style: the same for a name in every view and run; or by a change from -1 to 1. */
enum style style_for_name(const char *name);
enum style style_for_change(double change);

const struct glyphs *style_glyphs(void);

#endif
