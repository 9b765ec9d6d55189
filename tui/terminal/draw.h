/* Text onto the screen. Everything passes through analyzer/base/text/safe.h, so any bytes will do.
 */
#ifndef TUI_TERMINAL_DRAW_H
#define TUI_TERMINAL_DRAW_H

#include <stddef.h>
#include <stdio.h>

#include "tui/terminal/style.h"

/* Writes along one line, and never at or past column `end`. */
struct pen {
    int line, column, end;
};

struct area {
    int top, height;
};

struct pen pen_at_line(int line);
int pen_room(const struct pen *pen);

/* What does not fit is cut from the end. */
void draw_text(struct pen *pen, enum style style, const char *text);

/* What does not fit is cut from the start, as suits a path. */
void draw_tail(struct pen *pen, enum style style, const char *text);

void draw_right_aligned(struct pen *pen, enum style style, const char *text, int width);
void draw_repeated(struct pen *pen, enum style style, const char *glyph, int count);
void draw_bar(struct pen *pen, enum style style, double share, int width);

/* Collects what is printed; the text that writing_end() returns is to be freed. */
struct writing {
    FILE *out;
    char *text;
    size_t size;
};
FILE *writing_begin(struct writing *writing);
char *writing_end(struct writing *writing);

/* The text's safe form, to be freed. The second keeps the newlines. */
char *safe_copy(const char *text);
char *safe_lines(const char *text);

/* Wraps safe text, which may hold newlines, to the screen's width, and draws the lines from
 * `first_line` on. Returns how many lines the whole text takes; an empty area only counts. */
int draw_wrapped(struct area area, enum style style, const char *safe_text, int first_line);

/* Hatches the pen's room, for a time of which nothing is known; in words too, if they fit. */
void draw_not_known(struct pen pen, bool with_words);

#endif
