/* A result on the screen: rows and columns that scroll, and a cursor on one cell. */
#ifndef TUI_VIEWS_SQL_GRID_H
#define TUI_VIEWS_SQL_GRID_H

#include "tui/app.h"
#include "tui/views/sql/result.h"

/* What outlives a result. */
struct grid_place {
    int64_t row, top;
    int column, left;
    int order;  /* as for query_prepare() */
    bool exact; /* no units */
};

struct grid {
    struct result result;
    struct grid_place *place;
    int *widths;      /* they only grow, so that the columns stay still */
    struct area rows; /* as last drawn */
};

/* Takes over the statement, and reads the rows at the place. A zeroed grid may be closed. */
void grid_open(struct grid *grid, sqlite3_stmt *statement, struct grid_place *place);
void grid_close(struct grid *grid);

void grid_draw(struct grid *grid, struct area area, const struct pattern *search);

/* Moves and searches. */
bool grid_act(struct app *app, struct grid *grid, int action);

/* The column drawn there, or -1. */
int grid_column_at(const struct grid *grid, int screen_column);

#endif
