/* The labelled boxes of which flame graphs and timelines are made. */
#ifndef TUI_VIEWS_FLAME_BOX_H
#define TUI_VIEWS_FLAME_BOX_H

#include "tui/terminal/draw.h"

/* The columns that a box of this width has for its label; 0 if they are too few. */
int box_label_room(int width);

/* Fills the pen's room, with as much of the label as fits. Without colour: [label---] */
void box_draw(struct pen pen, enum style style, const char *label);

#endif
