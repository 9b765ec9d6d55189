#include "analyzer/cli/report/report.h"

#include "analyzer/cli/code_table.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/idle_lives.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/measure_help.h"
#include "analyzer/frontend/tables/output.h"
#include "analyzer/sink/build/costs.h"
#include "format/profile_tree.h"

#include <signal.h>

enum {
    DEFAULT_DEPTH = 20,
    NO_FORMAT = -1,
};

static bool load_report(sqlite3 *db, struct report *report, struct error *error)
{
    if (!processes_load(db, &report->processes, error))
        return false;
    processes_tree(&report->processes, &report->process_tree);
    return foreign_inputs_load(db, &report->foreign, error) &&
           time_facts_load(db, &report->time, error) &&
           open_spans_load(db, &report->open_spans, error) &&
           highest_heap_load(db, &report->highest_heap, error) &&
           resident_parts_load(db, &report->resident_parts, error) &&
           report_load_measured(db, report, error) &&
           snapshots_load(db, &report->snapshots, error) &&
           report_load_casualties(db, report, error) && report_load_windows(db, report, error) &&
           diagnostics_load(db, &report->diagnostics, error);
}

static void free_report(struct report *report)
{
    call_tree_free(&report->passes);
    call_tree_free(&report->measured);
    counter_columns_free(&report->counters);
    counter_columns_free(&report->measures);
    heap_peaks_free(&report->heap_peaks);
    idle_lives_free(&report->idle);
    call_tree_free(&report->process_tree);
    for (size_t i = 0; i < report->casualties.count; i++) {
        last_state_free(&report->casualties.items[i].state);
        open_waits_free(&report->casualties.items[i].waits);
        crash_free(&report->casualties.items[i].crash);
    }
    ARRAY_FREE(&report->casualties);
    free(report->highest_heap.name);
    holdings_free(&report->resident_parts);
    foreign_inputs_free(&report->foreign);
    processes_free(&report->processes);
    open_spans_free(&report->open_spans);
    snapshots_free(&report->snapshots);
    known_windows_free(&report->windows);
    diagnostics_free(&report->diagnostics);
}

static void print_processes(struct report *report, enum figure sort)
{
    struct grid grid = {.console = &report->console, .whole = report->process_tree.nodes[0].cost};
    grid_add(&grid, FIGURE_TOTAL_DUR, "time");
    grid_add(&grid, FIGURE_MAX_DUR, "longest");
    grid_add(&grid, FIGURE_CALLS, "count");
    grid_add(&grid, FIGURE_ALLOC_BYTES, NULL);
    grid_add(&grid, FIGURE_ALLOC_COUNT, NULL);
    if (report->console.width >= GRID_WIDE || sort == FIGURE_SELF_ALLOC_BYTES)
        grid_add(&grid, FIGURE_SELF_ALLOC_BYTES, NULL);
    if (sort == FIGURE_SELF_ALLOC_COUNT)
        grid_add(&grid, sort, NULL);
    if (grid.whole.figures[sort] != QUERY_UNKNOWN)
        call_tree_sort(&report->process_tree, sort, false);
    report_tree(report, &report->process_tree, &grid, "process");
}

static void print_passes(const struct report *report, enum figure sort)
{
    if (report->passes.count == 1) {
        puts("\nNo spans were recorded.");
        return;
    }
    struct grid grid = {.console = &report->console,
                        .whole = report->passes.nodes[0].cost,
                        .counters = &report->counters};
    grid_add(&grid, sort, NULL);
    grid_add_share(&grid, sort);
    grid_add(&grid, FIGURE_TOTAL_DUR, NULL);
    grid_add(&grid, FIGURE_SELF_DUR, NULL);
    grid_add(&grid, FIGURE_CALLS, NULL);
    if (report->counters.shown.count == 0) {
        grid_add(&grid, FIGURE_ALLOC_BYTES, NULL);
        grid_add(&grid, FIGURE_ALLOC_COUNT, NULL);
        if (report->console.width >= GRID_WIDE + 20)
            grid_add(&grid, FIGURE_SELF_ALLOC_BYTES, NULL);
    }
    report_tree(report, &report->passes, &grid, "pass");
    idle_lives_note(&report->console, &report->idle, "--all");
    grid_print_outside(&grid);
}

/* Where samples or waits tell what took the time, the lifetimes of processes and threads give way
 * to them, unless the options ask for those. */
static bool print_report(sqlite3 *db, struct report *report, enum figure sort, bool asks_for_tree,
                         struct error *error)
{
    const bool is_timed = time_facts_any(&report->time) || report->time.cpu_dur > 0;
    const bool has_processes = report->processes.count > 1;
    if (report->time.has_spans && !asks_for_tree) {
        if (!idle_lives_load(db, &report->idle, error))
            return false;
        idle_lives_leave_tree(&report->idle, &report->passes);
    }
    report_crashes(report);
    report_header(report);
    if (!report_slow_call(db, report, error))
        return false;
    report_casualties(report);
    if (!report_commands(db, report, error))
        return false;
    if (has_processes && !is_timed)
        print_processes(report, sort);
    if (!is_timed || report->time.has_spans || (asks_for_tree && report->passes.count > 1))
        print_passes(report, sort);
    if (!report_crowded(db, report, error))
        return false;
    if (is_timed && !report_time(db, report, error))
        return false;
    if (has_processes && is_timed)
        print_processes(report, sort);
    report_measured(report);
    return code_table_report(db, &report->console, error);
}

static void print_rows(const struct report *report, enum table_format format)
{
    const struct call_tree *tree = &report->passes;
    static const char *const columns[] = {"id", "parent_id", "depth", "name"};
    struct table *table = cost_table_begin(format, columns, COUNT_OF(columns), &report->counters);
    for (uint32_t index = tree->nodes[0].first_child; index;) {
        const struct call_node *node = &tree->nodes[index];
        table_integer(table, node->id);
        table_figure(table, tree->nodes[node->parent].id);
        table_integer(table, node->depth);
        table_text(table, node->name);
        cost_table_figures(table, &node->cost, &report->counters, index);
        index = call_tree_next(tree, index, node->depth + 1 != report->max_depth);
    }
    table_end(table);
}

struct request {
    int format; /* enum table_format, or NO_FORMAT */
    const char *sort;
    const char *counters;
    const char *columns;
    bool stream;
    bool build;
    bool own_headers;
    int64_t limit; /* negative if not given */
};

static bool shapes_tree(const struct report *report, const struct request *request)
{
    return report->all || report->max_depth >= 0 || request->sort || request->counters;
}

static bool report_spans(sqlite3 *db, struct report *report, const struct request *request,
                         struct error *error)
{
    const bool for_people = request->format == TABLE_ALIGNED || request->format == NO_FORMAT;
    const bool asks_for_tree = shapes_tree(report, request);
    report->console.is_brief = !report->all;
    if (report->max_depth < 0)
        report->max_depth = for_people && !report->all ? DEFAULT_DEPTH : 0;
    enum figure sort = FIGURE_TOTAL_DUR;
    if (!counter_columns_choose(db, &report->counters, request->counters, request->sort, &sort,
                                error) ||
        !call_tree_load(db, &report->passes, error) ||
        !counter_columns_fill_tree(db, &report->counters, &report->passes, error) ||
        (for_people && !load_report(db, report, error)))
        return false;
    sort = usable_sort(sort, &report->passes.nodes[0].cost);
    call_tree_sort(&report->passes, sort, false);
    if (for_people)
        return print_report(db, report, sort, asks_for_tree, error);
    print_rows(report, (enum table_format)request->format);
    return true;
}

/* NULL if the options go together. */
static const char *conflict_in(const struct report *report, const struct request *request)
{
    const bool is_shaped = shapes_tree(report, request);
    const bool is_table =
        request->format == NO_FORMAT || table_is_for_people((enum table_format)request->format);
    if (request->build && (is_shaped || request->columns || request->stream))
        return "--build takes no other options than --limit, --own-headers and --format";
    if (!request->build && request->own_headers)
        return "--own-headers goes with --build";
    if (!request->build && request->limit >= 0)
        return "--limit goes with --build; to shorten the tree, use --depth";
    if (request->columns && (is_shaped || request->stream || !is_table))
        return "--columns has a layout of its own and takes no other option; for rows, use "
               "--stream";
    return request->stream && is_shaped ? "--stream takes no other option than --format" : NULL;
}

static void print_more_help(FILE *out)
{
    measures_print_help(out);
    fputc('\n', out);
    fputs(profile_columns_help, out);
}

int command_report(int argc, char **argv)
{
    struct report report = {.max_depth = -1, .counters.by = BY_PATH};
    struct request request = {.format = NO_FORMAT, .limit = -1};
    const struct command_option options[] = {
        {"all", 'a', .flag = &report.all, .help = "show every row, however small or deep"},
        {"depth", 'd', "N", .number = &report.max_depth,
         .help = "show N levels of each tree; 0 for all (default: 20 in a table, else all)"},
        sort_option(&request.sort, "put the largest first by this (default: total)"),
        counters_option(&request.counters),
        {"columns", 0, "LIST", .text = &request.columns,
         .help = "print only the passes, as the program itself does; see below"},
        {"stream", 0, .flag = &request.stream,
         .help = "print only a row per pass, task and collection, as CSV by default"},
        {"build", 'b', .flag = &request.build,
         .help = "show what bounds a whole build, and rank its commands, files, headers, "
                 "templates, functions and passes"},
        {"limit", 'n', "N", .number = &request.limit,
         .help = "with --build, show N rows of each list; 0 for all (default: 10 in a table, "
                 "else all)"},
        {"own-headers", 0, .flag = &request.own_headers,
         .help = "with --build, leave out the headers of the compiler, the system and packages"},
        format_option(&request.format),
        SELECTION_OPTIONS,
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "report",
        .operands = "INPUT...",
        .description =
            "Shows what ran, how it ended, the tree of passes, the functions that used the CPU or "
            "allocated, and where threads waited. Several processes get a tree too, and one that "
            "died shows the "
            "spans that were open. CSV and JSON give the whole pass tree.\n\n" INPUT_HELP,
        .options = options,
        .missing = "report needs a trace, a directory or a database",
        .print_more_help = print_more_help,
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    report.inputs = inputs;
    unsigned columns = 0;
    if (request.columns && !profile_columns_parse(request.columns, &columns)) {
        command_say("--columns does not know all of '%s'", request.columns);
        fputs(profile_columns_help, stderr);
        return EXIT_UNUSABLE;
    }
    if (conflict_in(&report, &request))
        return command_usage_error(&syntax, "%s", conflict_in(&report, &request));
    const enum inputs_need need = request.columns || request.stream ? NEED_ROLL_UPS : NEED_PATHS;
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and the error names its file */
    struct build_costs costs = {0};
    sqlite3 *db = request.build ? inputs_open_build(inputs, &costs) : inputs_open(inputs, need);
    if (!db) {
        build_costs_free(&costs);
        return EXIT_UNUSABLE;
    }

    if (!request.stream)
        request.format = page_begin(request.format);
    report.console = console_detect();
    if (!request.stream && (request.format == NO_FORMAT || request.format == TABLE_ALIGNED))
        inputs_print_selection();
    struct error error;
    bool done;
    if (request.columns)
        done = report_profiles(db, columns, &error);
    else if (request.build)
        done = report_build(
            db, &report.console,
            request.format == NO_FORMAT ? TABLE_ALIGNED : (enum table_format)request.format,
            (struct build_request){request.limit, request.own_headers, &costs}, &error);
    else if (request.stream)
        done = report_stream(
            db, request.format == NO_FORMAT ? TABLE_CSV : (enum table_format)request.format,
            &error);
    else
        done = report_spans(db, &report, &request, &error);
    markdown_page_end();
    sqlite3_close(db);
    build_costs_free(&costs);
    free_report(&report);
    return done ? EXIT_DONE : command_fail(&error);
}
