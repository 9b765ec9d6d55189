/* The labelled boxes of which flame graphs and timelines are made. */
#ifndef TUI_VIEWS_FLAME_BOX_H
#define TUI_VIEWS_FLAME_BOX_H

#include "tui/draw.h"

struct box_style {
    short text_of_256, fill_of_256;
    short text_of_8, fill_of_8;
    attr_t without_color;
};

extern const struct box_style box_selected, box_matched, box_faint;

/* The same for a name in every view and every run. */
struct box_style box_style_of_name(const char *name);

/* Fills the pen's room, with as much of the label as fits. Without colour: [label---] */
void box_draw(struct pen pen, struct box_style style, const char *label);

/* One cell with a symbol, for what is too narrow to be a box. */
void box_draw_symbol(int line, int column, struct box_style style, const char *symbol);

#endif
