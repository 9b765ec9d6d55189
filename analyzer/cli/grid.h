/* Columns of readable figures. The name comes last, so that it can have the rest of the line. */
#ifndef ANALYZER_CLI_GRID_H
#define ANALYZER_CLI_GRID_H

#include "analyzer/cli/console.h"
#include "analyzer/query/cost.h"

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
    struct grid_column columns[FIGURE_COUNT + 2];
    size_t count;
};

/* Adds a column, unless the grid has it or the input does not give it. NULL: the usual heading. */
void grid_add(struct grid *grid, enum figure figure, const char *heading);

/* Adds the share of the whole in the measure of `figure`: time, bytes or allocations. */
void grid_add_share(struct grid *grid, enum figure figure);

void grid_print_heading(const struct grid *grid, const char *name_heading);

/* Returns the column at which the name goes. */
size_t grid_print_figures(const struct grid *grid, const struct cost *cost);

#endif
