#include "analyzer/cli/report.h"

#include "analyzer/cli/commands.h"
#include "analyzer/cli/output.h"
#include "analyzer/command/inputs.h"

enum {
    DEFAULT_DEPTH = 20
};

static bool load_report(sqlite3 *db, struct report *report, struct error *error)
{
    if (!processes_load(db, &report->processes, error))
        return false;
    processes_tree(&report->processes, &report->process_tree);
    return open_spans_load(db, &report->open_spans, error) &&
           highest_heap_load(db, &report->highest_heap, error) &&
           report_load_casualties(db, report, error) &&
           diagnostics_load(db, &report->diagnostics, error);
}

static void free_report(struct report *report)
{
    call_tree_free(&report->passes);
    call_tree_free(&report->process_tree);
    for (size_t i = 0; i < report->casualties.count; i++)
        last_state_free(&report->casualties.items[i].state);
    ARRAY_FREE(&report->casualties);
    free(report->highest_heap.name);
    processes_free(&report->processes);
    open_spans_free(&report->open_spans);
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
    struct grid grid = {.console = &report->console, .whole = report->passes.nodes[0].cost};
    grid_add(&grid, sort, NULL);
    grid_add_share(&grid, sort);
    grid_add(&grid, FIGURE_TOTAL_DUR, NULL);
    grid_add(&grid, FIGURE_SELF_DUR, NULL);
    grid_add(&grid, FIGURE_CALLS, NULL);
    grid_add(&grid, FIGURE_ALLOC_BYTES, NULL);
    grid_add(&grid, FIGURE_ALLOC_COUNT, NULL);
    if (report->console.width >= GRID_WIDE + 20)
        grid_add(&grid, FIGURE_SELF_ALLOC_BYTES, NULL);
    report_tree(report, &report->passes, &grid, "pass");
}

static void print_report(struct report *report, enum figure sort)
{
    report_header(report);
    report_casualties(report);
    if (report->processes.count > 1)
        print_processes(report, sort);
    print_passes(report, sort);
}

static void print_rows(const struct call_tree *tree, enum table_format format, int64_t max_depth)
{
    static const char *const columns[] = {"id", "parent_id", "depth", "name"};
    struct table *table = cost_table_begin(format, columns, COUNT_OF(columns));
    for (uint32_t index = tree->nodes[0].first_child; index;) {
        const struct call_node *node = &tree->nodes[index];
        table_integer(table, node->id);
        table_figure(table, tree->nodes[node->parent].id);
        table_integer(table, node->depth);
        table_text(table, node->name);
        cost_table_figures(table, &node->cost);
        index = call_tree_next(tree, index, node->depth + 1 != max_depth);
    }
    table_end(table);
}

int command_report(int argc, char **argv)
{
    struct report report = {.console = console_detect(), .max_depth = -1};
    int format = TABLE_ALIGNED;
    int sort = FIGURE_TOTAL_DUR;
    const struct command_option options[] = {
        {"all", 'a', .flag = &report.all, .help = "show every row, however small or deep"},
        {"depth", 'd', "N", .number = &report.max_depth,
         .help = "show N levels of each tree; 0 for all (default: 20 in a table, else all)"},
        sort_option(&sort, "put the largest first by this column (default: total)"),
        format_option(&format),
        {0},
    };
    const struct command_syntax syntax = {
        .name = "report",
        .operands = "INPUT...",
        .description =
            "Shows what ran, how it ended, and the tree of passes with their time and "
            "allocations. Several processes get a tree too, and one that died shows the "
            "spans that were open. CSV and JSON give the whole pass tree.\n\n" INPUT_HELP,
        .options = options,
        .missing = "report needs a trace, a directory or a database",
    };
    sqlite3 *db = inputs_open(command_parse(&syntax, argc, argv), NEED_ROLL_UPS);
    if (!db)
        return EXIT_UNUSABLE;
    const bool for_people = format == TABLE_ALIGNED;
    if (report.max_depth < 0)
        report.max_depth = for_people && !report.all ? DEFAULT_DEPTH : 0;

    struct error error;
    const bool loaded = call_tree_load(db, &report.passes, &error) &&
                        (!for_people || load_report(db, &report, &error));
    sqlite3_close(db);
    if (loaded) {
        const enum figure figure = usable_sort((enum figure)sort, &report.passes.nodes[0].cost);
        call_tree_sort(&report.passes, figure, false);
        if (for_people)
            print_report(&report, figure);
        else
            print_rows(&report.passes, (enum table_format)format, report.max_depth);
    }
    free_report(&report);
    return loaded ? EXIT_DONE : command_fail(&error);
}
