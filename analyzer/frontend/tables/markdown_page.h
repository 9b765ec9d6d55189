/* Turns a page for people into GitHub's Markdown. What is printed to standard output meanwhile is
 * held back: its rows become tables, and other lines a paragraph or a block of code. So no code
 * that prints a page can forget to quote a name. */
#ifndef ANALYZER_FRONTEND_TABLES_MARKDOWN_PAGE_H
#define ANALYZER_FRONTEND_TABLES_MARKDOWN_PAGE_H

#include <stdbool.h>

/* How the console marks a table. No name holds these, since controls are spelled out.
 * A row's last cell is text. An indented line without cells continues that column. */
#define MARK_HEADING "\001" /* starts a line: a table's heading or, without cells, a title */
#define MARK_FIGURE "\002"  /* ends a cell */
#define MARK_TEXT "\003"    /* ends a cell */

/* Before console_detect(). */
void markdown_page_begin(void);
bool markdown_page_is_open(void);

/* Writes the page, if one is open. */
void markdown_page_end(void);

#endif
