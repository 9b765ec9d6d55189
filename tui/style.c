#include "tui/style.h"

#include <stdlib.h>

#include "analyzer/text/safe.h"

enum {
    DEFAULT_COLOR = -1
};

/* Text keeps the terminal's own colours; the rest are mid tones that read on dark and on light. */
static const struct {
    attr_t with_color, without_color;
    short of_256, of_8, background;
} styles[STYLE_COUNT] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, DEFAULT_COLOR, DEFAULT_COLOR, DEFAULT_COLOR},
    [STYLE_STRONG] = {A_BOLD, A_BOLD, DEFAULT_COLOR, DEFAULT_COLOR, DEFAULT_COLOR},
    [STYLE_SELECTED] = {A_REVERSE, A_REVERSE, DEFAULT_COLOR, DEFAULT_COLOR, DEFAULT_COLOR},
    [STYLE_MATCH] = {A_BOLD | A_UNDERLINE, A_BOLD | A_UNDERLINE, 166, COLOR_MAGENTA, DEFAULT_COLOR},
    [STYLE_ACCENT] = {A_BOLD, A_BOLD, 32, COLOR_CYAN, DEFAULT_COLOR},
    [STYLE_BANNER] = {A_BOLD, A_BOLD | A_REVERSE, 231, COLOR_WHITE, COLOR_RED},
    [STYLE_TIME_BAR] = {A_NORMAL, A_NORMAL, 32, COLOR_CYAN, DEFAULT_COLOR},
    [STYLE_MEMORY_BAR] = {A_NORMAL, A_NORMAL, 35, COLOR_GREEN, DEFAULT_COLOR},
};

static const struct glyphs unicode_glyphs = {
    .folded = "▸ ",
    .unfolded = "▾ ",
    .ascending = "↑",
    .descending = "↓",
    .path_separator = " › ",
    .ellipsis = "…",
    .rule = "─",
    .bar = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
};

static const struct glyphs ascii_glyphs = {
    .folded = "+ ",
    .unfolded = "- ",
    .ascending = "^",
    .descending = "v",
    .path_separator = " > ",
    .ellipsis = "...",
    .rule = "-",
    .bar = {" ", ".", ".", ".", "#", "#", "#", "#", "#"},
};

static bool colored;

void style_start(void)
{
    const char *no_color = getenv("NO_COLOR");
    colored = (no_color == NULL || *no_color == '\0') && has_colors() && start_color() == OK &&
              use_default_colors() == OK;
    for (short style = STYLE_PLAIN + 1; colored && style < STYLE_COUNT; style++) {
        if (COLORS == 256)
            init_pair(style, styles[style].of_256, styles[style].background);
        else
            init_pair(style, styles[style].of_8, styles[style].background);
    }
}

attr_t style_attributes(enum style style)
{
    return colored ? styles[style].with_color | COLOR_PAIR(style) : styles[style].without_color;
}

const struct glyphs *style_glyphs(void)
{
    return text_is_utf8() ? &unicode_glyphs : &ascii_glyphs;
}
