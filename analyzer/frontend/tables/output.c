#include "analyzer/frontend/tables/output.h"

#include "analyzer/base/array.h"
#include "analyzer/frontend/tables/markdown_page.h"

struct command_option format_option(int *format)
{
    static const char *const words[] = {[TABLE_ALIGNED] = "table",
                                        [TABLE_CSV] = "csv",
                                        [TABLE_JSON] = "json",
                                        [TABLE_MARKDOWN] = "markdown",
                                        NULL};
    return (struct command_option){
        .name = "format",
        .letter = 'f',
        .help = "for people (default); for programs, with times in nanoseconds and sizes in bytes; "
                "or for an issue or a pull request",
        .choice = format,
        .choices = words,
    };
}

int page_begin(int format)
{
    if (format != TABLE_MARKDOWN)
        return format;
    markdown_page_begin();
    return TABLE_ALIGNED;
}

int64_t whole_figure(const struct cost *whole, enum figure figure)
{
    return whole->figures[measures[figure].origin == FROM_HISTOGRAM ? FIGURE_MAX_DUR : figure];
}

enum figure usable_sort(enum figure wanted, const struct cost *whole)
{
    if (figure_is_other(wanted) || whole_figure(whole, wanted) != QUERY_UNKNOWN)
        return wanted;
    /* With --focus on a function, spans have only bytes. */
    if (whole->figures[FIGURE_CALLS] == QUERY_UNKNOWN)
        return whole->figures[FIGURE_ALLOC_BYTES] == QUERY_UNKNOWN ? wanted
               : measures[wanted].self_of                          ? FIGURE_SELF_ALLOC_BYTES
                                                                   : FIGURE_ALLOC_BYTES;
    command_say("the input has no '%s' figures, so rows are sorted by total time",
                measures[wanted].name);
    return FIGURE_TOTAL_DUR;
}

struct table *cost_table_begin(enum table_format format, const char *const *columns, size_t count,
                               const struct counter_columns *counters)
{
    ARRAY(const char *) all = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&all, columns[i]);
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        ARRAY_PUSH(&all, measures[figure].column);
    for (int figure = FIGURE_P50_DUR; counters->by == BY_NAME && figure < FIGURE_SLOTS; figure++)
        ARRAY_PUSH(&all, measures[figure].column);
    for (size_t i = 0; i < counters->shown.count; i++)
        ARRAY_PUSH(&all, counters->shown.items[i].measure->name);
    struct table *table = table_begin(stdout, format, all.items, all.count);
    ARRAY_FREE(&all);
    return table;
}

void cost_table_figures(struct table *table, const struct cost *cost,
                        const struct counter_columns *counters, size_t row)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        table_figure(table, cost->figures[figure]);
    for (int figure = FIGURE_P50_DUR; counters->by == BY_NAME && figure < FIGURE_SLOTS; figure++)
        table_figure(table, cost->figures[figure]);
    for (size_t i = 0; i < counters->shown.count; i++)
        table_figure(table, counter_columns_row(counters, row)[i]);
}
