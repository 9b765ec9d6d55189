#include "analyzer/frontend/tables/grid.h"

#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/frontend/tables/output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    GAP = 2,
    SHARE_WIDTH = 5,
    BAR_WIDTH = 10,
    MIN_NAME_WIDTH = 12,
};

static const int unit_widths[] = {[UNIT_COUNT] = 6, [UNIT_NANOSECONDS] = 7, [UNIT_BYTES] = 8};

/* Self costs add up to the total cost of the outermost spans. */
static int64_t whole_of(const struct grid *grid, enum figure figure)
{
    return grid->whole.figures[measure_total_slot(&measures[figure])];
}

void grid_add(struct grid *grid, enum figure figure, const char *heading)
{
    if (figure_is_other(figure) || whole_figure(&grid->whole, figure) == QUERY_UNKNOWN)
        return;
    for (size_t i = 0; i < grid->count; i++)
        if (grid->columns[i].form == GRID_FIGURE && grid->columns[i].figure == figure)
            return;
    if (!heading)
        heading = measures[figure].name;
    const int width = unit_widths[measures[figure].unit];
    const int heading_width = (int)strlen(heading);
    grid->columns[grid->count++] = (struct grid_column){
        GRID_FIGURE, figure, heading, heading_width > width ? heading_width : width};
}

void grid_add_share(struct grid *grid, enum figure figure)
{
    const bool adds_up = figure < FIGURE_COUNT && !measures[figure].has_no_children;
    if (!adds_up || whole_of(grid, figure) == QUERY_UNKNOWN)
        return;
    grid->columns[grid->count++] = (struct grid_column){GRID_SHARE, figure, "share", SHARE_WIDTH};
    if (grid->console->width >= GRID_WIDE && !grid->console->is_markdown)
        grid->columns[grid->count++] = (struct grid_column){GRID_BAR, figure, "", BAR_WIDTH};
}

static int counter_width(const struct measure *counter)
{
    const int heading_width = (int)text_width(counter->name);
    return heading_width > unit_widths[counter->unit] ? heading_width : unit_widths[counter->unit];
}

void grid_print_outside(const struct grid *grid)
{
    const char *before = "Outside any span: ";
    bool any = false;
    for (size_t i = 0; i < grid_counter_count(grid); i++) {
        const struct counter_column *column = &grid->counters->shown.items[i];
        const struct measure *counter = column->measure;
        if (column->outside == QUERY_UNKNOWN)
            continue;
        fputs(any ? ", " : before, stdout);
        text_print(stdout, counter->name);
        printf(" %s", readable_in(counter->unit, column->outside).text);
        any = true;
    }
    if (any)
        puts(".");
}

void grid_print_heading(const struct grid *grid, const char *name_heading)
{
    console_heading(grid->console);
    for (size_t i = 0; i < grid->count; i++)
        console_figure(grid->console, grid->columns[i].width, grid->columns[i].heading);
    for (size_t i = 0; i < grid_counter_count(grid); i++) {
        const struct measure *counter = grid->counters->shown.items[i].measure;
        console_figure(grid->console, counter_width(counter), counter->name);
    }
    fputs(name_heading, stdout);
    console_style(grid->console, STYLE_PLAIN);
    putchar('\n');
}

static void print_bar(const struct console *console, int64_t part, int64_t whole)
{
    static const char *const blocks[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    const double share = part > 0 && whole > 0 ? fmin((double)part / (double)whole, 1) : 0;
    long eighths = lround(share * BAR_WIDTH * 8);
    for (int cell = 0; cell < BAR_WIDTH; cell++) {
        const long filled = eighths < 8 ? eighths : 8;
        fputs(console->utf8 ? blocks[filled] : filled >= 4 ? "#" : " ", stdout);
        eighths -= filled;
    }
    printf("%*s", GAP, "");
}

size_t grid_print_figures(const struct grid *grid, const struct cost *cost, const int64_t *counts)
{
    size_t used = 0;
    for (size_t i = 0; i < grid->count; i++) {
        const struct grid_column *column = &grid->columns[i];
        const int64_t value = cost->figures[column->figure];
        int64_t whole = column->form != GRID_FIGURE ? whole_of(grid, column->figure) : 0;
        /* Requests that overlap may take many times as long as the threads, and are no share. */
        whole = value / 2 > whole ? 0 : whole;
        if (column->form == GRID_BAR)
            print_bar(grid->console, value, whole);
        else
            console_figure(grid->console, column->width,
                           column->form == GRID_SHARE
                               ? readable_share(value, whole).text
                               : readable_in(measures[column->figure].unit, value).text);
        used += (size_t)column->width + GAP;
    }
    for (size_t i = 0; i < grid_counter_count(grid); i++) {
        const struct measure *counter = grid->counters->shown.items[i].measure;
        used += (size_t)console_figure(grid->console, counter_width(counter),
                                       readable_in(counter->unit, counts[i]).text);
    }
    /* Counters that fill the line make it wrap, and must not squeeze the name out. */
    return grid_counter_count(grid) > 0 && used + MIN_NAME_WIDTH > grid->console->width ? 0 : used;
}
