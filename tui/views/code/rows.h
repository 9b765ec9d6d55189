/* What the Code view can list of a function. */
#ifndef TUI_VIEWS_CODE_ROWS_H
#define TUI_VIEWS_CODE_ROWS_H

#include "analyzer/base/intern.h"
#include "analyzer/query/code/function_code.h"
#include "analyzer/query/spans/pivot.h"
#include "analyzer/symbols/resolver.h"
#include "tui/app.h"

struct code_row {
    const char *text;
    const char *file; /* NULL if unknown */
    int64_t line;
    const char *function; /* a caller or a callee */
    bool costs;
    bool is_start; /* where the cursor begins */
    enum style style;
    int64_t figures[MOST_MEASURES];
};

struct code_rows {
    ARRAY(struct code_row) rows;
    struct intern_table texts;
    const char *heading;
    struct error warning; /* why they are not all that was asked for */
};

/* Each appends. The whole file or, returning false, only the numbers of the lines that cost. */
bool code_rows_of_source(struct code_rows *rows, const struct function_code *code, int64_t line);

/* Returns false, with a warning and no rows, if the machine code cannot be had. */
bool code_rows_of_machine(struct code_rows *rows, const struct function_code *code,
                          struct resolver *resolver, sqlite3 *db);

/* Its callers, then its callees. */
void code_rows_of_calls(struct code_rows *rows, const struct function_code *code,
                        const struct neighbours *neighbours);

void code_rows_free(struct code_rows *rows);

#endif
