/* Pages of text that cover the view: the help, and the details of a row. */
#ifndef TUI_PAGE_H
#define TUI_PAGE_H

#include "analyzer/query/banner.h"
#include "tui/list.h"

struct page {
    const char *title;
    char *text; /* safe for the terminal; NULL while no page is open */
    size_t size;
    int first_line;
};

void page_print_help(FILE *out);
void page_open_help(struct page *page);
void page_open_details(struct page *page, const struct list *list, const struct banner *banner,
                       sqlite3 *db);
void page_close(struct page *page);

/* Returns whether more follows below. */
bool page_draw(struct page *page, struct area area);

#endif
