/* Draws a tree for `passtrace report`, and folds what is too small to matter. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/units.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SMALL_TREE = 30,  /* rows; such a tree is shown whole */
    NEGLIGIBLE = 200, /* under 1/200 of the time, of the bytes and of the allocations */
    NOTABLE = 20,     /* small siblings that reach 1/20 together get a sample */
    SAMPLE_ROWS = 5,
    MAX_INDENT = 20,     /* levels; deeper rows give their depth as a number */
    MIN_NAME_WIDTH = 16, /* that indentation leaves */
};

struct row {
    bool shown;
    bool has_sibling_below; /* a shown one, or the row for the folded ones */
    uint32_t folded_count;  /* of its children that get one row for all; else 0 */
};

struct drawing {
    const struct report *report;
    const struct call_tree *tree;
    const struct grid *grid;
    struct row *rows;                  /* by node */
    bool continues_at[MAX_INDENT + 1]; /* by depth: a line runs on down */
    size_t shown_count;
    bool reached_overlaps;
    bool cut_by_depth;
    bool cut_by_size;
};

static bool matters(const struct drawing *drawing, const struct cost *cost, int divisor)
{
    static const enum figure telling[] = {FIGURE_TOTAL_DUR, FIGURE_ALLOC_BYTES, FIGURE_ALLOC_COUNT,
                                          FIGURE_OTHER};
    if (drawing->report->all || drawing->tree->count - 1 <= SMALL_TREE)
        return true;
    for (size_t i = 0; i < COUNT_OF(telling); i++) {
        const int64_t value = cost->figures[telling[i]];
        if (value > 0 && value >= drawing->grid->whole.figures[telling[i]] / divisor)
            return true;
    }
    return false;
}

static struct cost folded_cost(const struct drawing *drawing, uint32_t parent)
{
    const struct call_node *nodes = drawing->tree->nodes;
    struct whole sum = whole_unknown();
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
        if (!drawing->rows[child].shown)
            whole_add(&sum, &nodes[child].cost, nodes[child].overlaps);
    return whole_cost(&sum);
}

static void choose_children(struct drawing *drawing, uint32_t parent)
{
    const struct call_node *nodes = drawing->tree->nodes;
    struct row *rows = drawing->rows;
    uint32_t shown = 0;
    uint32_t folded = 0;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling) {
        rows[child].shown = matters(drawing, &nodes[child].cost, NEGLIGIBLE);
        shown += rows[child].shown;
        folded += !rows[child].shown;
    }
    const struct cost rest = folded_cost(drawing, parent);
    const bool sample = parent == 0 || matters(drawing, &rest, NOTABLE);
    uint32_t last_shown = 0;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling) {
        /* "1 more" would take the room of the row itself. */
        if (!rows[child].shown && ((sample && shown < SAMPLE_ROWS) || (shown && folded == 1))) {
            rows[child].shown = true;
            shown++;
            folded--;
        }
        if (rows[child].shown) {
            rows[child].has_sibling_below = true;
            last_shown = child;
        }
    }
    rows[last_shown].has_sibling_below = folded > 0;
    rows[parent].folded_count = shown ? folded : 0;
    drawing->cut_by_size |= folded > 0;
}

static size_t print_branch(struct drawing *drawing, size_t column, uint32_t depth, bool continues)
{
    const struct console *console = &drawing->report->console;
    size_t levels = MAX_INDENT;
    if (console->cuts && column + MIN_NAME_WIDTH + 2 * levels > console->width)
        levels = column + MIN_NAME_WIDTH + 2 < console->width
                     ? (console->width - column - MIN_NAME_WIDTH) / 2
                     : 1;
    if (depth <= levels)
        drawing->continues_at[depth] = continues;
    if (depth == 0)
        return column;

    console_style(console, STYLE_FAINT);
    for (size_t level = 1; level < depth && level < levels; level++, column += 2)
        fputs(!drawing->continues_at[level] ? "  " : console->utf8 ? "│ " : "| ", stdout);
    if (depth > levels) {
        column += (size_t)printf("[%" PRIu32 "] ", depth);
    } else {
        fputs(console->utf8 ? (continues ? "├ " : "└ ") : (continues ? "+ " : "` "), stdout);
        column += 2;
    }
    console_style(console, STYLE_PLAIN);
    return column;
}

static void print_node(struct drawing *drawing, uint32_t index)
{
    const struct call_node *node = &drawing->tree->nodes[index];
    const struct counter_columns *counters = drawing->grid->counters;
    if (node->overlaps && !drawing->reached_overlaps && drawing->shown_count > 0)
        console_note(&drawing->report->console,
                     "These overlap the rows above, and are no part of their total:");
    drawing->reached_overlaps |= node->overlaps;
    size_t column = grid_print_figures(drawing->grid, &node->cost,
                                       counters ? counter_columns_row(counters, index) : NULL);
    column = print_branch(drawing, column, node->depth, drawing->rows[index].has_sibling_below);
    console_name(&drawing->report->console, column, node->name, NULL);
    drawing->shown_count++;
}

/* To be freed. */
static int64_t *folded_counts(const struct drawing *drawing, uint32_t parent)
{
    const struct call_node *nodes = drawing->tree->nodes;
    const struct counter_columns *counters = drawing->grid->counters;
    int64_t *sums = memory_zeroed(grid_counter_count(drawing->grid) + 1, sizeof *sums);
    for (size_t i = 0; i < grid_counter_count(drawing->grid); i++) {
        sums[i] = QUERY_UNKNOWN;
        for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling)
            if (!drawing->rows[child].shown)
                sums[i] = measure_add(counters->shown.items[i].measure, sums[i],
                                      counter_columns_row(counters, child)[i]);
    }
    return sums;
}

static void print_folded(struct drawing *drawing, uint32_t parent)
{
    const uint32_t count = drawing->rows[parent].folded_count;
    if (count == 0)
        return;
    const struct cost cost = folded_cost(drawing, parent);
    const uint32_t depth = parent ? drawing->tree->nodes[parent].depth + 1 : 0;
    int64_t *counts = folded_counts(drawing, parent);
    print_branch(drawing, grid_print_figures(drawing->grid, &cost, counts), depth, false);
    free(counts);
    console_note(&drawing->report->console, "(%s more)", readable_exact(count).text);
}

static uint32_t first_shown(const struct drawing *drawing, uint32_t sibling)
{
    while (sibling && !drawing->rows[sibling].shown)
        sibling = drawing->tree->nodes[sibling].next_sibling;
    return sibling;
}

/* The next row to print; on the way up it prints the folded rest of each level that it leaves. */
static uint32_t advance(struct drawing *drawing, uint32_t index)
{
    const struct call_node *nodes = drawing->tree->nodes;
    if (index && nodes[index].depth + 1 == drawing->report->max_depth)
        drawing->cut_by_depth |= nodes[index].first_child != 0;
    else
        choose_children(drawing, index);
    uint32_t next = first_shown(drawing, nodes[index].first_child);
    while (!next && index) {
        next = first_shown(drawing, nodes[index].next_sibling);
        index = nodes[index].parent;
        if (!next)
            print_folded(drawing, index);
    }
    return next;
}

static void print_note(const struct drawing *drawing)
{
    const struct console *console = &drawing->report->console;
    const size_t unlinked =
        drawing->tree == &drawing->report->passes ? drawing->report->idle.count : 0;
    const int64_t hidden = (int64_t)(drawing->tree->count - 1 - drawing->shown_count - unlinked);
    const struct readable count = readable_exact(hidden);
    const int64_t depth = drawing->report->max_depth;
    if (drawing->cut_by_depth && drawing->cut_by_size)
        console_note(console,
                     "%s rows under 0.5%% or past depth %" PRId64 " folded: see --all and --depth.",
                     count.text, depth);
    else if (drawing->cut_by_depth)
        console_note(console,
                     "%s row%s past depth %" PRId64 " folded: --depth 0 shows every level.",
                     count.text, plural(hidden), depth);
    else if (drawing->cut_by_size)
        console_note(console, "%s row%s under 0.5%% folded: --all shows every row.", count.text,
                     plural(hidden));
}

void report_tree(const struct report *report, const struct call_tree *tree, const struct grid *grid,
                 const char *name_heading)
{
    struct drawing drawing = {.report = report, .tree = tree, .grid = grid};
    drawing.rows = memory_zeroed(tree->count, sizeof *drawing.rows);
    putchar('\n');
    grid_print_heading(grid, name_heading);
    for (uint32_t index = advance(&drawing, 0); index; index = advance(&drawing, index))
        print_node(&drawing, index);
    print_note(&drawing);
    free(drawing.rows);
}
