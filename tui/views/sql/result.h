/* A window on a statement's rows. Rows before it come from running the statement again. */
#ifndef TUI_VIEWS_SQL_RESULT_H
#define TUI_VIEWS_SQL_RESULT_H

#include <sqlite3.h>

#include "analyzer/base/text/units.h"
#include "format/error.h"

struct cell {
    int type; /* SQLITE_INTEGER and so on */
    int64_t integer;
    char *text; /* any bytes: the start of a text, or a real or a blob spelled out; else NULL */
};

struct result {
    sqlite3_stmt *statement;
    int column_count;
    struct cell *cells; /* a ring of rows */
    int64_t first, end; /* the rows that are held; the statement gives row `end` next */
    int64_t seen;       /* how many rows there are at least */
    bool is_counted;    /* and no more */
    struct error stop;  /* why the last reading ended early, or empty */
};

/* Takes over the statement. A zeroed result may be closed. */
void result_open(struct result *result, sqlite3_stmt *statement);
void result_close(struct result *result);

/* Reads the rows around that one, and returns the nearest that is held, or 0. */
int64_t result_reach(struct result *result, int64_t row);

/* The row's cells; NULL if it is not held. */
const struct cell *result_row(const struct result *result, int64_t row);

/* A number goes into `room`. With `in_units`, the end of the column's name gives it a unit. */
const char *result_text(const struct result *result, const struct cell *row, int column,
                        bool in_units, struct readable *room);

/* The column that holds span ids, `wanted` if it does; else -1. */
int result_span_column(const struct result *result, int wanted);

/* The row's cell in the first column of that name, if it has that type; else an empty one. */
struct cell result_named_cell(const struct result *result, const struct cell *row, const char *name,
                              int type);

#endif
