#include "tui/terminal/style.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "analyzer/base/text/safe.h"

enum {
    DEFAULT_COLOR = -1
};

/* Text keeps the terminal's own colours; the rest are mid tones that read on dark and on light. */
static const struct {
    attr_t with_color, without_color;
    short of_256, of_8, background;
} styles[STYLE_BOX_MATCH] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, DEFAULT_COLOR, DEFAULT_COLOR, DEFAULT_COLOR},
    [STYLE_STRONG] = {A_BOLD, A_BOLD, DEFAULT_COLOR, DEFAULT_COLOR, DEFAULT_COLOR},
    [STYLE_SELECTED] = {A_REVERSE, A_REVERSE, DEFAULT_COLOR, DEFAULT_COLOR, DEFAULT_COLOR},
    [STYLE_MATCH] = {A_BOLD | A_UNDERLINE, A_BOLD | A_UNDERLINE, 166, COLOR_MAGENTA, DEFAULT_COLOR},
    [STYLE_ACCENT] = {A_BOLD, A_BOLD, 32, COLOR_CYAN, DEFAULT_COLOR},
    [STYLE_BANNER] = {A_BOLD, A_BOLD | A_REVERSE, 231, COLOR_WHITE, COLOR_RED},
    [STYLE_TIME_BAR] = {A_NORMAL, A_NORMAL, 32, COLOR_CYAN, DEFAULT_COLOR},
    [STYLE_MEMORY_BAR] = {A_NORMAL, A_NORMAL, 35, COLOR_GREEN, DEFAULT_COLOR},
    [STYLE_DIM] = {A_NORMAL, A_DIM, 244, DEFAULT_COLOR, DEFAULT_COLOR},
    [STYLE_WARNING] = {A_BOLD, A_BOLD, 160, COLOR_RED, DEFAULT_COLOR},
    [STYLE_GROWN] = {A_NORMAL, A_NORMAL, 167, COLOR_RED, DEFAULT_COLOR},
    [STYLE_SHRUNK] = {A_NORMAL, A_NORMAL, 32, COLOR_CYAN, DEFAULT_COLOR},
    [STYLE_BOX_SELECTED] = {A_BOLD, A_BOLD | A_REVERSE, 231, COLOR_WHITE, COLOR_BLUE},
};

/* The grounds of the other boxes, from STYLE_BOX_MATCH on. Changes are red and blue, which those
 * who cannot tell red from green can tell apart. */
static const struct {
    short of_256, of_8;
} grounds[STYLE_COUNT - STYLE_BOX_MATCH] = {
    {207, COLOR_MAGENTA}, {250, COLOR_WHITE}, {224, COLOR_YELLOW}, {217, COLOR_RED},
    {203, COLOR_RED},     {195, COLOR_CYAN},  {153, COLOR_CYAN},   {75, COLOR_CYAN},
    {215, COLOR_YELLOW},  {150, COLOR_GREEN}, {116, COLOR_CYAN},   {222, COLOR_WHITE},
    {209, COLOR_YELLOW},  {114, COLOR_GREEN}, {110, COLOR_CYAN},   {180, COLOR_WHITE},
    {179, COLOR_YELLOW},  {186, COLOR_GREEN}, {152, COLOR_CYAN},   {174, COLOR_WHITE},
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
    .column = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    .edge = "▏",
    .function = "ƒ ",
    .called_from = " ‹ ",
    .running = "▆",
    .partly_running = "▃",
    .waiting = "▁",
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
    .column = {" ", "_", "_", ".", ".", ":", ":", "#", "#"},
    .edge = "|",
    .function = "f: ",
    .called_from = " < ",
    .running = "#",
    .partly_running = ":",
    .waiting = "_",
};

static bool colored;

void style_start(void)
{
    const char *no_color = getenv("NO_COLOR");
    colored = (no_color == NULL || *no_color == '\0') && has_colors() && start_color() == OK &&
              use_default_colors() == OK;
    colored = colored && COLOR_PAIRS >= STYLE_COUNT;
    const bool rich = COLORS == 256;
    for (short style = STYLE_PLAIN + 1; colored && style < STYLE_BOX_MATCH; style++)
        init_pair(style, (short)(rich ? styles[style].of_256 : styles[style].of_8),
                  styles[style].background);
    for (short i = 0; colored && i < STYLE_COUNT - STYLE_BOX_MATCH; i++)
        init_pair((short)(STYLE_BOX_MATCH + i), rich ? 16 : COLOR_BLACK,
                  (short)(rich ? grounds[i].of_256 : grounds[i].of_8));
}

attr_t style_attributes(enum style style)
{
    if (style < STYLE_BOX_MATCH)
        return colored ? styles[style].with_color | COLOR_PAIR(style) : styles[style].without_color;
    if (colored)
        return COLOR_PAIR(style);
    return style == STYLE_BOX_MATCH ? A_BOLD | A_UNDERLINE : A_NORMAL;
}

bool style_has_color(void)
{
    return colored;
}

enum style style_for_name(const char *name)
{
    const uLong hash = crc32_z(0, (const Bytef *)name, strlen(name));
    return (enum style)(STYLE_BOX_NAMED + hash % (STYLE_COUNT - STYLE_BOX_NAMED));
}

enum style style_for_change(double change)
{
    const double size = change < 0 ? -change : change;
    if (!(size >= 0.02))
        return STYLE_BOX_NEUTRAL;
    return (enum style)((change > 0 ? STYLE_BOX_GROWN : STYLE_BOX_SHRUNK) + (size >= 0.15) +
                        (size >= 0.5));
}

const struct glyphs *style_glyphs(void)
{
    return text_is_utf8() ? &unicode_glyphs : &ascii_glyphs;
}
