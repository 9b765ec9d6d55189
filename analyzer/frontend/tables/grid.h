/* Columns of readable figures. The name comes last, so that it can have the rest of the line. */
#ifndef ANALYZER_FRONTEND_TABLES_GRID_H
#define ANALYZER_FRONTEND_TABLES_GRID_H

#include "analyzer/frontend/tables/console.h"
#include "analyzer/frontend/tables/counter_columns.h"

enum {
    GRID_WIDE = 100
}; /* a page of this width has room for more columns */

enum grid_form {
    GRID_FIGURE,
    GRID_SHARE,
    GRID_BAR,
};

struct grid_column {
    enum grid_form form;
    enum figure figure;
    const char *heading;
    int width;
};

struct grid {
    const struct console *console;
    struct cost whole;
    struct grid_column columns[FIGURE_SLOTS + 2];
    size_t count;
    const struct counter_columns *counters; /* after the other columns; may be NULL */
};

/* Adds a column, unless the grid has it or the input does not give it. NULL: the usual heading. */
void grid_add(struct grid *grid, enum figure figure, const char *heading);

/* Adds the share of the whole in the measure of `figure`: time, bytes or allocations. */
void grid_add_share(struct grid *grid, enum figure figure);

/* A note of what the counters counted outside any span, if anything. */
void grid_print_outside(const struct grid *grid);

void grid_print_heading(const struct grid *grid, const char *name_heading);

/* `counts` has a value for each counter. Returns the column at which the name goes. */
size_t grid_print_figures(const struct grid *grid, const struct cost *cost, const int64_t *counts);

static inline size_t grid_counter_count(const struct grid *grid)
{
    return grid->counters ? grid->counters->shown.count : 0;
}

#endif
