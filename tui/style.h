/* Colours and symbols for what the terminal and the locale can show. */
#ifndef TUI_STYLE_H
#define TUI_STYLE_H

#include <curses.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_SELECTED,
    STYLE_MATCH,
    STYLE_ACCENT,
    STYLE_BANNER,
    STYLE_TIME_BAR,
    STYLE_MEMORY_BAR,
    STYLE_COUNT,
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
    const char *bar[BAR_STEPS + 1]; /* one cell, from empty to full */
};

/* Call once curses has started. */
void style_start(void);
attr_t style_attributes(enum style style);
const struct glyphs *style_glyphs(void);

#endif
