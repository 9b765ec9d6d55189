#include "analyzer/cli/commands.h"
#include "analyzer/cli/grid.h"
#include "analyzer/cli/output.h"
#include "analyzer/command/inputs.h"
#include "analyzer/query/ranking.h"
#include "analyzer/text/units.h"

enum {
    DEFAULT_LIMIT = 20
};

static void add_further_figures(struct grid *grid, bool by_detail)
{
    if (grid->console->width >= GRID_WIDE + 20)
        grid_add(grid, FIGURE_MAX_DUR, NULL);
    grid_add(grid, FIGURE_ALLOC_BYTES, NULL);
    if (!by_detail || grid->console->width >= GRID_WIDE)
        grid_add(grid, FIGURE_ALLOC_COUNT, NULL);
    if (grid->console->width >= GRID_WIDE + 20)
        grid_add(grid, FIGURE_SELF_ALLOC_BYTES, NULL);
}

static void print_for_people(const struct ranking *ranking, const struct ranking_request *request,
                             const struct counter_columns *counters)
{
    const bool by_detail = request->by == RANK_BY_DETAIL;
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
    if (counters->shown.count == 0)
        add_further_figures(&grid, by_detail);

    grid_print_heading(&grid, by_detail ? "name and detail" : "name");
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

static bool load_by_counter(sqlite3 *db, const struct ranking_request *request,
                            const struct counter *counter, struct ranking *ranking,
                            struct error *error)
{
    const struct ranking_request every_row = {request->by, FIGURE_SELF_DUR, 0};
    if (!ranking_load(db, &every_row, ranking, error) ||
        !counter_fill_ranking(db, counter, request->by, ranking, error))
        return false;
    ranking_sort(ranking, FIGURE_COUNTER, false);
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

int command_top(int argc, char **argv)
{
    static const char *const keys[] = {[RANK_BY_NAME] = "name", [RANK_BY_DETAIL] = "detail", NULL};
    int by = RANK_BY_NAME;
    const char *sort_name = NULL;
    const char *counter_names = NULL;
    int format = TABLE_ALIGNED;
    int64_t limit = -1;
    const struct command_option options[] = {
        {"by", 'b', .choice = &by, .choices = keys,
         .help = "a row per name (default), or per name and detail"},
        sort_option(&sort_name, "put the largest first by " SORT_NAMES " (default: self)"),
        counters_option(&counter_names),
        {"limit", 'n', "N", .number = &limit,
         .help = "show N rows; 0 for all (default: 20 in a table, else all)"},
        format_option(&format),
        {0},
    };
    const struct command_syntax syntax = {
        .name = "top",
        .operands = "INPUT...",
        .description = "Ranks spans by what they cost, wherever they were called from. Total and "
                       "alloc include children, and count recursion once; a counter is the span's "
                       "own.\n\n" INPUT_HELP,
        .options = options,
        .missing = "top needs a trace, a directory or a database",
    };
    sqlite3 *db = inputs_open(command_parse(&syntax, argc, argv), NEED_ROLL_UPS);
    if (!db)
        return EXIT_UNUSABLE;
    if (limit < 0)
        limit = format == TABLE_ALIGNED ? DEFAULT_LIMIT : 0;

    struct ranking_request request = {(enum ranking_key)by, FIGURE_SELF_DUR, limit};
    struct counter_columns counters = {0};
    struct ranking ranking = {0};
    struct error error;
    const bool loaded =
        counter_columns_choose(db, &counters, counter_names, sort_name, &request.sort, &error) &&
        (counters.sort ? load_by_counter(db, &request, counters.sort, &ranking, &error)
                       : load_by_figure(db, &request, &ranking, &error)) &&
        counter_columns_fill_ranking(db, &counters, request.by, &ranking, &error);
    sqlite3_close(db);
    if (loaded && format == TABLE_ALIGNED)
        print_for_people(&ranking, &request, &counters);
    else if (loaded)
        print_rows(&ranking, by == RANK_BY_DETAIL, (enum table_format)format, &counters);
    ranking_free(&ranking);
    counter_columns_free(&counters);
    return loaded ? EXIT_DONE : command_fail(&error);
}
