/* The slowest calls, where so many are counted as `(other)` that no other table would show them. */
#include "analyzer/cli/report/report.h"

#include "analyzer/query/rows.h"

#include <string.h>

enum {
    SLOWEST_SHOWN = 5
};

static bool has_diagnostic(const struct report *report, const char *kind)
{
    for (size_t i = 0; i < report->diagnostics.count; i++)
        if (strcmp(report->diagnostics.items[i].kind, kind) == 0)
            return true;
    return false;
}

static void print_row(void *context, sqlite3_stmt *row)
{
    const struct grid *grid = context;
    const struct cost cost = row_cost(row, 2);
    console_name(grid->console, grid_print_figures(grid, &cost, NULL), sequence_text(row, 0),
                 (const char *)sqlite3_column_text(row, 1));
}

static bool print_slowest(sqlite3 *db, const struct report *report, const char *heading,
                          const char *detail, const char *rows, struct error *error)
{
    struct grid grid = {.console = &report->console, .whole = report->passes.nodes[0].cost};
    grid_add(&grid, FIGURE_MAX_DUR, "longest");
    grid_add(&grid, FIGURE_CALLS, NULL);
    putchar('\n');
    grid_print_heading(&grid, heading);
    return rows_formatted(db, print_row, &grid, error,
                          "SELECT name, %s, " COST_COLUMNS
                          " FROM %s ORDER BY max_dur DESC LIMIT %d",
                          detail, rows, SLOWEST_SHOWN);
}

bool report_crowded(sqlite3 *db, const struct report *report, struct error *error)
{
    return (!has_diagnostic(report, "too_many_paths") ||
            print_slowest(db, report, "slowest names", "NULL", "summary", error)) &&
           (!has_diagnostic(report, "too_many_details") ||
            print_slowest(db, report, "slowest details", "detail",
                          "detail_summary WHERE detail != '(other)'", error));
}
