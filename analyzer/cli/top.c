#include "analyzer/cli/commands.h"
#include "analyzer/cli/grid.h"
#include "analyzer/cli/output.h"
#include "analyzer/command/inputs.h"
#include "analyzer/query/ranking.h"
#include "analyzer/text/units.h"

enum {
    DEFAULT_LIMIT = 20
};

static void print_for_people(const struct ranking *ranking, const struct ranking_request *request)
{
    const bool by_detail = request->by == RANK_BY_DETAIL;
    if (ranking->count == 0) {
        puts(by_detail ? "No span has a detail." : "No spans were recorded.");
        return;
    }
    const struct console console = console_detect();
    struct grid grid = {.console = &console, .whole = ranking->whole};
    grid_add(&grid, request->sort, NULL);
    grid_add_share(&grid, request->sort);
    grid_add(&grid, FIGURE_SELF_DUR, NULL);
    grid_add(&grid, FIGURE_TOTAL_DUR, NULL);
    grid_add(&grid, FIGURE_CALLS, NULL);
    if (console.width >= GRID_WIDE + 20)
        grid_add(&grid, FIGURE_MAX_DUR, NULL);
    grid_add(&grid, FIGURE_ALLOC_BYTES, NULL);
    if (!by_detail || console.width >= GRID_WIDE)
        grid_add(&grid, FIGURE_ALLOC_COUNT, NULL);
    if (console.width >= GRID_WIDE + 20)
        grid_add(&grid, FIGURE_SELF_ALLOC_BYTES, NULL);

    grid_print_heading(&grid, by_detail ? "name and detail" : "name");
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row *row = &ranking->rows[i];
        console_name(&console, grid_print_figures(&grid, &row->cost), row->name, row->detail);
    }
    const int64_t hidden = ranking->unlimited_count - (int64_t)ranking->count;
    if (hidden > 0)
        console_note(&console, "%s more row%s: --limit 0 shows every row.",
                     readable_exact(hidden).text, plural(hidden));
}

static void print_rows(const struct ranking *ranking, bool by_detail, enum table_format format)
{
    static const char *const columns[] = {"name", "detail"};
    struct table *table = cost_table_begin(format, columns, by_detail ? 2 : 1);
    for (size_t i = 0; i < ranking->count; i++) {
        table_text(table, ranking->rows[i].name);
        if (by_detail)
            table_text(table, ranking->rows[i].detail);
        cost_table_figures(table, &ranking->rows[i].cost);
    }
    table_end(table);
}

static bool load(sqlite3 *db, struct ranking_request *request, struct ranking *ranking,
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
    int sort = FIGURE_SELF_DUR;
    int format = TABLE_ALIGNED;
    int64_t limit = -1;
    const struct command_option options[] = {
        {"by", 'b', .choice = &by, .choices = keys,
         .help = "a row per name (default), or per name and detail"},
        sort_option(&sort, "put the largest first by this column (default: self)"),
        {"limit", 'n', "N", .number = &limit,
         .help = "show N rows; 0 for all (default: 20 in a table, else all)"},
        format_option(&format),
        {0},
    };
    const struct command_syntax syntax = {
        .name = "top",
        .operands = "INPUT...",
        .description = "Ranks spans by what they cost, wherever they were called from. Total and "
                       "alloc include children, and count recursion once.\n\n" INPUT_HELP,
        .options = options,
        .missing = "top needs a trace, a directory or a database",
    };
    sqlite3 *db = inputs_open(command_parse(&syntax, argc, argv), NEED_ROLL_UPS);
    if (!db)
        return EXIT_UNUSABLE;
    if (limit < 0)
        limit = format == TABLE_ALIGNED ? DEFAULT_LIMIT : 0;

    struct ranking_request request = {(enum ranking_key)by, (enum figure)sort, limit};
    struct ranking ranking;
    struct error error;
    const bool loaded = load(db, &request, &ranking, &error);
    sqlite3_close(db);
    if (!loaded)
        return command_fail(&error);
    if (format == TABLE_ALIGNED)
        print_for_people(&ranking, &request);
    else
        print_rows(&ranking, by == RANK_BY_DETAIL, (enum table_format)format);
    ranking_free(&ranking);
    return EXIT_DONE;
}
