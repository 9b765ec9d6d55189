#include "tui/views/flame_box.h"

#include "analyzer/base/text/safe.h"

int box_label_room(int width)
{
    const int room = width - (style_has_color() ? 1 : 2);
    return room > (int)text_width(style_glyphs()->ellipsis) ? room : 0;
}

void box_draw(struct pen pen, enum style style, const char *label)
{
    const bool colored = style_has_color();
    const int width = pen_room(&pen);
    draw_repeated(&pen, style, colored ? style_glyphs()->edge : width == 1 ? "|" : "[", 1);
    if (width <= 1)
        return;
    pen.end -= !colored;
    if (box_label_room(width) > 0)
        draw_text(&pen, style, label);
    mvhline(pen.line, pen.column, (colored ? ' ' : '-') | style_attributes(style), pen_room(&pen));
    pen.column = pen.end;
    pen.end += !colored;
    draw_repeated(&pen, style, "]", 1);
}
