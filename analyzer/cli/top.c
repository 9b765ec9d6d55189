#include "analyzer/base/text/units.h"
#include "analyzer/cli/code_table.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/idle_lives.h"
#include "analyzer/cli/wait_table.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/measure_help.h"
#include "analyzer/frontend/tables/grid.h"
#include "analyzer/frontend/tables/output.h"
#include "analyzer/model/heap_names.h"
#include "analyzer/query/foreign_inputs.h"
#include "analyzer/query/processes.h"
#include "analyzer/query/spans/by_argument.h"

#include <string.h>

enum {
    DEFAULT_LIMIT = 20,
    DEFAULT_STACK_LIMIT = 5,
};

enum {
    KEY_NOT_GIVEN = -1,
    KEY_NAME,
    KEY_DETAIL,
    KEY_FUNCTION,
    KEY_LINE,
    KEY_STACK,
    KEY_WAIT,
    KEY_ARGUMENT,
};
static const char *const keys[] = {"name",  "detail", "function", "line",
                                   "stack", "wait",   "arg:KEY",  NULL};

static bool any_row_has(const struct ranking *ranking, enum figure figure)
{
    for (size_t i = 0; i < ranking->count; i++)
        if (ranking->rows[i].cost.figures[figure] != QUERY_UNKNOWN)
            return true;
    return false;
}

/* Of those that any row has: all, or else three. With calls enough for p99.99, p99.9 tells more
 * than p95. */
static void add_percentiles(struct grid *grid, const struct ranking *ranking, bool all)
{
    const bool has_long_tail = any_row_has(ranking, FIGURE_P9999_DUR);
    const enum figure left_out = has_long_tail ? FIGURE_P95_DUR : FIGURE_P999_DUR;
    for (enum figure figure = FIGURE_P50_DUR; figure < FIGURE_SLOTS; figure++)
        if (any_row_has(ranking, figure) &&
            (all || (figure != left_out && figure != FIGURE_P9999_DUR)))
            grid_add(grid, figure, NULL);
}

/* The tail of the calls stands in for allocations that are not there, or joins them if it fits. */
static void add_further_figures(struct grid *grid, const struct ranking *ranking, bool by_detail)
{
    const size_t width = grid->console->width;
    const bool allocates = grid->whole.figures[FIGURE_ALLOC_BYTES] != QUERY_UNKNOWN;
    if (!by_detail && (!allocates || width >= GRID_WIDE + 20))
        add_percentiles(grid, ranking, width >= GRID_WIDE + (allocates ? 60 : 20));
    if (width >= GRID_WIDE + (by_detail || !allocates ? 20 : 40))
        grid_add(grid, FIGURE_MAX_DUR, NULL);
    grid_add(grid, FIGURE_ALLOC_BYTES, NULL);
    if (!by_detail || width >= GRID_WIDE)
        grid_add(grid, FIGURE_ALLOC_COUNT, NULL);
    if (width >= GRID_WIDE + (by_detail ? 20 : 50))
        grid_add(grid, FIGURE_SELF_ALLOC_BYTES, NULL);
}

static void print_for_people(const struct ranking *ranking, const struct ranking_request *request,
                             const struct counter_columns *counters, bool by_argument)
{
    const bool by_detail = request->by == BY_DETAIL;
    if (ranking->count == 0) {
        puts(by_detail ? "No span has a detail." : "No spans were recorded.");
        return;
    }
    const struct console console = console_detect();
    struct grid grid = {.console = &console, .whole = ranking->whole, .counters = counters};
    grid_add(&grid, request->sort, NULL);
    if (!by_argument) /* a request and the spans that work for it have the same time twice */
        grid_add_share(&grid, request->sort);
    grid_add(&grid, FIGURE_SELF_DUR, NULL);
    grid_add(&grid, FIGURE_TOTAL_DUR, NULL);
    grid_add(&grid, FIGURE_CALLS, NULL);
    if (measures[request->sort].origin == FROM_HISTOGRAM)
        add_percentiles(&grid, ranking, console.width >= GRID_WIDE);
    else if (counters->shown.count == 0)
        add_further_figures(&grid, ranking, by_detail);

    grid_print_heading(&grid, by_argument ? "name and value" : row_key_heading(request->by));
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row *row = &ranking->rows[i];
        console_name(&console,
                     grid_print_figures(&grid, &row->cost, counter_columns_row(counters, i)),
                     row->name, row->detail);
    }
    console_note_more_rows(&console, ranking->unlimited_count - (int64_t)ranking->count);
    grid_print_outside(&grid);
    if (measures[request->sort].origin == FROM_HISTOGRAM && !any_row_has(ranking, request->sort))
        console_note(&console, "No row has the calls for %s; --sort max finds the slowest.",
                     measures[request->sort].name);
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

/* `second` heads the rows' details; NULL for none. */
static void print_rows(const struct ranking *ranking, const char *second, enum table_format format,
                       const struct counter_columns *counters)
{
    const char *const columns[] = {"name", second};
    struct table *table = cost_table_begin(format, columns, second ? 2 : 1, counters);
    for (size_t i = 0; i < ranking->count; i++) {
        table_text(table, ranking->rows[i].name);
        if (second)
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

/* What the options say. */
struct request {
    int key; /* an index of `keys`, or KEY_NOT_GIVEN */
    const char *argument;
    const char *sort;
    const char *counters;
    int format;
    int64_t limit; /* negative if not given */
    bool skip_standard;
    const char *heap;
};

static int64_t limit_of(const struct request *request, int key)
{
    if (request->limit >= 0)
        return request->limit;
    if (request->format != TABLE_ALIGNED)
        return 0;
    return key == KEY_STACK ? DEFAULT_STACK_LIMIT : DEFAULT_LIMIT;
}

/* Paths are report's. */
static enum row_key row_key_of(int key)
{
    return (enum row_key)(key < BY_PATH ? key : key + 1);
}

static bool top_spans(sqlite3 *db, const struct request *options, enum row_key by,
                      struct error *error)
{
    const struct console console = console_detect();
    const bool for_people = options->format == TABLE_ALIGNED;
    const int64_t limit = limit_of(options, KEY_NAME);
    idle_lives idle = {0};
    bool loaded = !for_people || options->key != KEY_NOT_GIVEN || options->sort ||
                  idle_lives_load(db, &idle, error);
    struct ranking_request request = {by, FIGURE_SELF_DUR, idle.count > 0 ? 0 : limit,
                                      by == BY_NAME};
    struct counter_columns counters = {.by = by};
    struct ranking ranking = {0};
    loaded = loaded &&
             counter_columns_choose(db, &counters, options->counters, options->sort, &request.sort,
                                    error) &&
             (counters.sort ? load_by_other(db, &request, counters.sort, &ranking, error)
                            : load_by_figure(db, &request, &ranking, error));
    idle_lives_leave_ranking(&idle, &ranking);
    if (limit > 0)
        ranking_cut(&ranking, (size_t)limit);
    loaded = loaded && counter_columns_fill_ranking(db, &counters, &ranking, error);
    if (loaded && for_people) {
        print_for_people(&ranking, &request, &counters, false);
        idle_lives_note(&console, &idle, "--by name");
        loaded = code_table_note_estimates(db, &console, error) && note_clock(db, &console, error);
    } else if (loaded) {
        print_rows(&ranking, by == BY_DETAIL ? "detail" : NULL, (enum table_format)options->format,
                   &counters);
    }
    idle_lives_free(&idle);
    ranking_free(&ranking);
    counter_columns_free(&counters);
    return loaded;
}

static bool top_by_argument(sqlite3 *db, const struct request *options, struct error *error)
{
    const struct ranking_request request = {
        BY_NAME, .sort = options->sort ? measure_figure(measure_find(options->sort, BY_NAME))
                                       : FIGURE_SELF_DUR};
    const struct counter_columns counters = {.by = BY_NAME};
    struct ranking ranking;
    if (!ranking_by_argument(db, options->argument, request.sort,
                             (size_t)limit_of(options, KEY_ARGUMENT), &ranking, error))
        return false;
    if (options->format == TABLE_ALIGNED)
        print_for_people(&ranking, &request, &counters, true);
    else
        print_rows(&ranking, "value", (enum table_format)options->format, &counters);
    ranking_free(&ranking);
    return true;
}

/* Without spans of the program's own, names tell little, and samples or waits take their place.
 * The rows of a recording's CSV and JSON do not depend on what was sampled. */
static bool choose_key(sqlite3 *db, const struct request *request, int *key,
                       const struct measure **sort, struct error *error)
{
    struct time_facts time;
    int64_t recorded = 0;
    if (!time_facts_load(db, &time, error) || !processes_count(db, &recorded, error))
        return false;
    *key = KEY_NAME;
    if (!time_facts_any(&time) || time.has_spans || request->counters ||
        (request->format != TABLE_ALIGNED && recorded > 0))
        return true;
    if (request->sort == NULL)
        *sort = time.running ? time.running : measure_find("wait", BY_FUNCTION);
    if (*sort != NULL && !(*sort)->weights->has_heaps)
        *key = measure_is_wait(*sort) ? KEY_WAIT : KEY_FUNCTION;
    return true;
}

static bool top(sqlite3 *db, const struct request *request, struct error *error)
{
    const enum table_format format = (enum table_format)request->format;
    const struct measure *sort = request->sort ? measure_find(request->sort, BY_FUNCTION) : NULL;
    int key = request->key;
    if (key == KEY_NOT_GIVEN && !choose_key(db, request, &key, &sort, error))
        return false;
    if (key == KEY_ARGUMENT)
        return top_by_argument(db, request, error);
    if (key == KEY_WAIT)
        return wait_table_print(db, limit_of(request, key), format, error);
    if (!key_is_code(row_key_of(key)))
        return top_spans(db, request, row_key_of(key), error);
    const struct code_request code = {row_key_of(key), sort, limit_of(request, key),
                                      .skip_standard = request->skip_standard,
                                      .heap = request->heap};
    return code_table_print(db, code, format, error);
}

/* EXIT_DONE if the options go together. */
static int check_options(const struct command_syntax *syntax, const struct request *request)
{
    const char *for_heaps = request->heap ? "--heap" : request->skip_standard ? "--skip-std" : NULL;
    const bool by_code = request->key >= KEY_FUNCTION && request->key <= KEY_STACK;
    if (request->counters && request->key >= KEY_FUNCTION)
        return command_usage_error(syntax, "--counters needs --by name or detail");
    if (for_heaps && !by_code)
        return command_usage_error(syntax, "%s needs --by function, line or stack", for_heaps);
    if (request->heap && strcmp(request->heap, MAPPED_HEAP) == 0 &&
        selection_splits_processes(&inputs_selection))
        return command_usage_error(syntax,
                                   "mappings are kept only as totals, so --heap %s "
                                   "takes no --since, --until or --thread",
                                   request->heap);
    if (request->sort == NULL || request->key < KEY_FUNCTION)
        return EXIT_DONE;
    if (request->key == KEY_ARGUMENT) {
        const struct measure *sort = measure_find(request->sort, BY_NAME);
        return sort && measure_is_rolled_up(sort)
                   ? EXIT_DONE
                   : command_usage_error(
                         syntax,
                         "--by arg:KEY sorts by calls, times, percentiles or allocations, not '%s'",
                         request->sort);
    }
    const struct measure *sort = measure_find(request->sort, BY_FUNCTION);
    if (by_code ? !sort : !sort || !measure_is_wait(sort))
        return command_usage_error(syntax, "--by %s sorts by %s, not '%s'", keys[request->key],
                                   by_code ? measure_names(BY_FUNCTION, false).text : "wait",
                                   request->sort);
    if (for_heaps && !sort->weights->has_heaps)
        return command_usage_error(syntax, "%s is for allocations, not for %s", for_heaps,
                                   sort->name);
    return EXIT_DONE;
}

int command_top(int argc, char **argv)
{
    struct request request = {.key = KEY_NOT_GIVEN, .format = TABLE_ALIGNED, .limit = -1};
    const struct command_option options[] = {
        {"by", 'b', .choice = &request.key, .choices = keys, .suffix = &request.argument,
         .help = "a row per name, per name and detail, per function, line or stack, per "
                 "blocking call and its caller, or per name and value of an argument (default: "
                 "name; function if there are only samples)"},
        sort_option(&request.sort,
                    "put the largest first by this (default: self; for code "
                    "self-cpu in a table, else self-alloc; leaked if a process died)"),
        counters_option(&request.counters),
        {"limit", 'n', "N", .number = &request.limit,
         .help = "show N rows; 0 for all (default: 20 in a table, or 5 stacks; else all)"},
        {"skip-std", 0, .flag = &request.skip_standard,
         .help = "charge the standard library's allocations to its callers"},
        {"heap", 0, "NAME", .text = &request.heap,
         .help = "rank the code of one heap, such as mmap (default: every heap but mmap)"},
        format_option(&request.format),
        SELECTION_OPTIONS,
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "top",
        .operands = "INPUT...",
        .description =
            "Ranks spans or code by what they cost, wherever they were called from. Total and "
            "alloc include children, and count recursion once; a counter is the span's "
            "own. Percentiles of one call's time are within 1.6%.\n\n" INPUT_HELP,
        .options = options,
        .print_more_help = measures_print_help,
        .missing = "top needs a trace, a directory or a database",
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    if (check_options(&syntax, &request) != EXIT_DONE)
        return EXIT_UNUSABLE;
    const bool by_code = request.key >= KEY_FUNCTION && request.key <= KEY_STACK;
    const enum row_key by =
        by_code || request.key == KEY_DETAIL ? row_key_of(request.key) : BY_NAME;
    inputs_expect_measures(request.sort, by_code ? by : BY_NAME);
    sqlite3 *db =
        inputs_open(inputs, request.key == KEY_ARGUMENT ? NEED_SPANS : inputs_need_by(by));
    if (!db)
        return EXIT_UNUSABLE;
    request.format = page_begin(request.format);
    if (request.format == TABLE_ALIGNED)
        inputs_print_selection();
    struct error error;
    const bool printed = top(db, &request, &error);
    markdown_page_end();
    sqlite3_close(db);
    return printed ? EXIT_DONE : command_fail(&error);
}
