#include "analyzer/base/text/units.h"
#include "analyzer/cli/code_table.h"
#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/measure_help.h"
#include "analyzer/frontend/tables/grid.h"
#include "analyzer/frontend/tables/output.h"
#include "analyzer/model/heap_names.h"
#include "analyzer/query/foreign_inputs.h"
#include "analyzer/query/spans/ranking.h"

#include <string.h>

enum {
    DEFAULT_LIMIT = 20,
    DEFAULT_STACK_LIMIT = 5,
};

/* The tail of the calls stands in for allocations that are not there, or joins them if it fits. */
static void add_further_figures(struct grid *grid, bool by_detail)
{
    const size_t width = grid->console->width;
    const bool allocates = grid->whole.figures[FIGURE_ALLOC_BYTES] != QUERY_UNKNOWN;
    if (!by_detail && (!allocates || width >= GRID_WIDE + 20))
        for (enum figure figure = FIGURE_P50_DUR; figure <= FIGURE_P99_DUR; figure++)
            grid_add(grid, figure, NULL);
    if (width >= GRID_WIDE + (by_detail || !allocates ? 20 : 40))
        grid_add(grid, FIGURE_MAX_DUR, NULL);
    grid_add(grid, FIGURE_ALLOC_BYTES, NULL);
    if (!by_detail || width >= GRID_WIDE)
        grid_add(grid, FIGURE_ALLOC_COUNT, NULL);
    if (width >= GRID_WIDE + (by_detail ? 20 : 50))
        grid_add(grid, FIGURE_SELF_ALLOC_BYTES, NULL);
}

static void print_for_people(const struct ranking *ranking, const struct ranking_request *request,
                             const struct counter_columns *counters)
{
    const bool by_detail = request->by == BY_DETAIL;
    if (ranking->count == 0) {
        puts(by_detail ? "No span has a detail." : "No spans were recorded.");
        return;
    }
    const struct console console = console_detect();
    struct grid grid = {.console = &console, .whole = ranking->whole, .counters = counters};
    grid_add(&grid, request->sort, NULL);
    grid_add_share(&grid, request->sort);
    grid_add(&grid, FIGURE_SELF_DUR, NULL);
    grid_add(&grid, FIGURE_TOTAL_DUR, NULL);
    grid_add(&grid, FIGURE_CALLS, NULL);
    if (measures[request->sort].origin == FROM_HISTOGRAM)
        for (enum figure figure = FIGURE_P50_DUR; figure <= FIGURE_P99_DUR; figure++)
            grid_add(&grid, figure, NULL);
    else if (counters->shown.count == 0)
        add_further_figures(&grid, by_detail);

    grid_print_heading(&grid, row_key_heading(request->by));
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row *row = &ranking->rows[i];
        console_name(&console,
                     grid_print_figures(&grid, &row->cost, counter_columns_row(counters, i)),
                     row->name, row->detail);
    }
    const int64_t hidden = ranking->unlimited_count - (int64_t)ranking->count;
    if (hidden > 0)
        console_note(&console, "%s more row%s: --limit 0 shows every row.",
                     readable_exact(hidden).text, plural(hidden));
    grid_print_outside(&grid);
}

static bool note_clock(sqlite3 *db, const struct console *console, struct error *error)
{
    struct foreign_inputs foreign;
    const bool loaded = foreign_inputs_load(db, &foreign, error);
    if (foreign.clock_note)
        console_note(console, "Note: %s.", foreign.clock_note);
    foreign_inputs_free(&foreign);
    return loaded;
}

static void print_rows(const struct ranking *ranking, bool by_detail, enum table_format format,
                       const struct counter_columns *counters)
{
    static const char *const columns[] = {"name", "detail"};
    struct table *table = cost_table_begin(format, columns, by_detail ? 2 : 1, counters);
    for (size_t i = 0; i < ranking->count; i++) {
        table_text(table, ranking->rows[i].name);
        if (by_detail)
            table_text(table, ranking->rows[i].detail);
        cost_table_figures(table, &ranking->rows[i].cost, counters, i);
    }
    table_end(table);
}

static bool load_by_other(sqlite3 *db, const struct ranking_request *request,
                          const struct measure *measure, struct ranking *ranking,
                          struct error *error)
{
    const struct ranking_request every_row = {request->by, FIGURE_SELF_DUR, 0,
                                              request->percentiles};
    if (!ranking_load(db, &every_row, ranking, error) ||
        !measure_complete_ranking(db, measure, request->by, ranking, error))
        return false;
    ranking_sort(ranking, request->sort, false);
    if (request->limit > 0)
        ranking_cut(ranking, (size_t)request->limit);
    return true;
}

static bool load_by_figure(sqlite3 *db, struct ranking_request *request, struct ranking *ranking,
                           struct error *error)
{
    if (!ranking_load(db, request, ranking, error))
        return false;
    const enum figure wanted = request->sort;
    request->sort = usable_sort(wanted, &ranking->whole);
    if (request->sort == wanted)
        return true;
    ranking_free(ranking);
    return ranking_load(db, request, ranking, error);
}

static int top_code(struct operands inputs, struct code_request request, enum table_format format)
{
    const bool by_stack = request.by == BY_STACK;
    if (request.limit < 0)
        request.limit = format != TABLE_ALIGNED ? 0
                        : by_stack              ? DEFAULT_STACK_LIMIT
                                                : DEFAULT_LIMIT;
    sqlite3 *db = inputs_open(inputs, by_stack ? NEED_STACKS : NEED_ROLL_UPS);
    if (!db)
        return EXIT_UNUSABLE;
    if (format == TABLE_ALIGNED)
        inputs_print_selection();
    struct error error;
    const bool printed = code_table_print(db, request, format, &error);
    sqlite3_close(db);
    return printed ? EXIT_DONE : command_fail(&error);
}

int command_top(int argc, char **argv)
{
    static const char *const keys[] = {"name", "detail", "function", "line", "stack", NULL};
    int key = 0;
    const char *sort_name = NULL;
    const char *counter_names = NULL;
    int format = TABLE_ALIGNED;
    int64_t limit = -1;
    bool skip_standard = false;
    const char *heap = NULL;
    const struct command_option options[] = {
        {"by", 'b', .choice = &key, .choices = keys,
         .help = "a row per name (default), per name and detail, or per function, line or stack"},
        sort_option(&sort_name, "put the largest first by this (default: self; for code "
                                "self-alloc, or leaked if a process died)"),
        counters_option(&counter_names),
        {"limit", 'n', "N", .number = &limit,
         .help = "show N rows; 0 for all (default: 20 in a table, or 5 stacks; else all)"},
        {"skip-std", 0, .flag = &skip_standard,
         .help = "charge the standard library's allocations to its callers"},
        {"heap", 0, "NAME", .text = &heap,
         .help = "rank the code of one heap, such as mmap (default: every heap but mmap)"},
        format_option(&format),
        SELECTION_OPTIONS,
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "top",
        .operands = "INPUT...",
        .description = "Ranks spans by what they cost, wherever they were called from. Total and "
                       "alloc include children, and count recursion once; a counter is the span's "
                       "own. Percentiles of one call's time are within 1.6%.\n\n" INPUT_HELP,
        .options = options,
        .print_more_help = measures_print_help,
        .missing = "top needs a trace, a directory or a database",
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    const enum row_key by = (enum row_key)(key < BY_PATH ? key : key + 1); /* paths are report's */
    if (key_is_code(by)) {
        const struct code_request code = {by, sort_name ? measure_find(sort_name, by) : NULL, limit,
                                          .skip_standard = skip_standard, .heap = heap};
        if (counter_names)
            return command_usage_error(&syntax, "--counters needs --by name or detail");
        if (sort_name && !code.sort)
            return command_usage_error(&syntax, "--by %s sorts by %s, not '%s'", row_key_names[by],
                                       measure_names(by, false).text, sort_name);
        if (code.sort && !code.sort->weights->has_heaps && (skip_standard || heap))
            return command_usage_error(&syntax, "%s is for allocations, not for %s",
                                       heap ? "--heap" : "--skip-std", code.sort->name);
        if (heap && strcmp(heap, MAPPED_HEAP) == 0 && selection_splits_processes(&inputs_selection))
            return command_usage_error(&syntax,
                                       "mappings are kept only as totals, so --heap %s "
                                       "takes no --since, --until or --thread",
                                       heap);
        return top_code(inputs, code, (enum table_format)format);
    }
    if (skip_standard || heap)
        return command_usage_error(&syntax, "%s needs --by function, line or stack",
                                   heap ? "--heap" : "--skip-std");
    sqlite3 *db = inputs_open(inputs, NEED_ROLL_UPS);
    if (!db)
        return EXIT_UNUSABLE;
    if (format == TABLE_ALIGNED)
        inputs_print_selection();
    if (limit < 0)
        limit = format == TABLE_ALIGNED ? DEFAULT_LIMIT : 0;

    struct ranking_request request = {by, FIGURE_SELF_DUR, limit, by == BY_NAME};
    struct counter_columns counters = {.by = by};
    struct ranking ranking = {0};
    struct error error;
    bool loaded =
        counter_columns_choose(db, &counters, counter_names, sort_name, &request.sort, &error) &&
        (counters.sort ? load_by_other(db, &request, counters.sort, &ranking, &error)
                       : load_by_figure(db, &request, &ranking, &error)) &&
        counter_columns_fill_ranking(db, &counters, &ranking, &error);
    if (loaded && format == TABLE_ALIGNED)
        print_for_people(&ranking, &request, &counters);
    else if (loaded)
        print_rows(&ranking, by == BY_DETAIL, (enum table_format)format, &counters);
    if (loaded && format == TABLE_ALIGNED) {
        const struct console console = console_detect();
        loaded =
            code_table_note_estimates(db, &console, &error) && note_clock(db, &console, &error);
    }
    sqlite3_close(db);
    ranking_free(&ranking);
    counter_columns_free(&counters);
    return loaded ? EXIT_DONE : command_fail(&error);
}
