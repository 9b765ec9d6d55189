/* Pages of text that cover the view: the help, and the details of a row. */
#ifndef TUI_PAGE_H
#define TUI_PAGE_H

#include "tui/keymap.h"
#include "tui/terminal/draw.h"

struct page {
    const char *title;
    char *text; /* safe for the terminal; NULL while no page is open */
    int first_line;
    bool has_more; /* below, as last drawn */
};

/* Takes over the text. */
void page_open(struct page *page, const char *title, char *safe_text);
void page_open_help(struct page *page, const char *view_title, const struct bindings *bindings);
void page_print_keys(FILE *out, const char *view_title, const struct bindings *bindings);
void page_act(struct page *page, enum action action, int page_height);
void page_close(struct page *page);

void page_draw(struct page *page, struct area area);

#endif
