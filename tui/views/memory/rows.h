/* The Memory view's list. Each item's `row` is a struct code_location. */
#ifndef TUI_VIEWS_MEMORY_ROWS_H
#define TUI_VIEWS_MEMORY_ROWS_H

#include "analyzer/base/intern.h"
#include "analyzer/query/code/ranking.h"
#include "tui/app.h"

enum memory_grouping {
    MEMORY_BY_PASS,
    MEMORY_BY_FUNCTION,
    MEMORY_BY_LINE,
    MEMORY_BY_STACK,
    MEMORY_GROUPINGS,
};

/* Also the first columns. */
enum memory_order {
    MEMORY_ALLOCATED,
    MEMORY_AT_PEAK,
    MEMORY_AT_END,
    MEMORY_ORDERS,
};

/* What the list is of. In the last two, an order means another column. */
enum memory_extent {
    MEMORY_WHOLE,
    MEMORY_MOMENT,
    MEMORY_RANGE,
};

struct memory_choice {
    enum memory_extent extent;
    enum memory_grouping grouping;
    enum memory_order order;
    bool shows_standard;
};

struct memory_rows {
    struct code_ranking ranking;
    struct intern_table texts;
    const char *title;
    const char *advice; /* if there is no list */
};

/* Given zeroed rows, fills the view's list. Passes are those of `heap`, which may be NULL, since
 * one heap may be carved out of another; so is code, if it is the heap of mappings. Free the rows
 * whatever the result. */
bool memory_rows_load(struct app *app, struct view *view, struct memory_choice choice,
                      const char *heap, struct memory_rows *rows, struct error *error);
void memory_rows_free(struct memory_rows *rows);

/* Frees the text, and returns a copy that lasts as long as the table. */
const char *keep_text(struct intern_table *texts, char *text);

#endif
