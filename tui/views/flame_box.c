#include "tui/views/flame_box.h"

#include "analyzer/support/array.h"
#include "analyzer/text/safe.h"

enum {
    BLACK_OF_256 = 16,
    WHITE_OF_256 = 231,
    NARROWEST_LABEL = 2,
};

const struct box_style box_selected = {WHITE_OF_256, 20, COLOR_WHITE, COLOR_BLUE,
                                       A_REVERSE | A_BOLD};
const struct box_style box_matched = {WHITE_OF_256, 163, COLOR_WHITE, COLOR_MAGENTA,
                                      A_BOLD | A_UNDERLINE};
const struct box_style box_faint = {BLACK_OF_256, 248, COLOR_BLACK, COLOR_WHITE, A_NORMAL};

/* Light fills under black text read on any background, and none is taken for the two above. */
struct box_style box_style_of_name(const char *name)
{
    static const short of_256[] = {209, 215, 221, 186, 150, 114, 79,  116, 117,
                                   111, 147, 183, 217, 180, 179, 143, 109};
    static const short of_8[] = {COLOR_YELLOW, COLOR_GREEN, COLOR_CYAN};
    unsigned hash = 0;
    for (; *name != '\0'; name++)
        hash = hash * 131 + (unsigned char)*name;
    return (struct box_style){BLACK_OF_256, of_256[hash % COUNT_OF(of_256)], COLOR_BLACK,
                              of_8[hash % COUNT_OF(of_8)], A_NORMAL};
}

static bool has_color(void)
{
    return PAIR_NUMBER(style_attributes(STYLE_ACCENT)) != 0;
}

static void use_style(struct box_style style)
{
    if (!has_color()) {
        attrset((int)style.without_color);
        return;
    }
    const int pair = COLORS == 256 ? alloc_pair(style.text_of_256, style.fill_of_256)
                                   : alloc_pair(style.text_of_8, style.fill_of_8);
    attr_set(style.without_color & A_BOLD, (short)(pair > 0 ? pair : 0), NULL);
}

void box_draw_symbol(int line, int column, struct box_style style, const char *symbol)
{
    use_style(style);
    mvaddstr(line, column, symbol);
}

void box_draw(struct pen pen, struct box_style style, const char *label)
{
    const bool colored = has_color();
    const int width = pen_room(&pen);
    if (width == 0)
        return;
    const char *edge = colored && text_is_utf8() ? "▏" : colored || width == 1 ? "|" : "[";
    box_draw_symbol(pen.line, pen.column, style, edge);
    int room = width - (colored ? 1 : 2);
    if (room >= NARROWEST_LABEL) {
        char fitted[TEXT_FIT_SIZE(512)];
        room -= (int)text_fit(fitted, sizeof fitted, label, (size_t)room);
        addstr(fitted);
    }
    for (; room > 0; room--)
        addch(colored ? ' ' : '-');
    if (!colored && width > 1)
        addch(']');
}
