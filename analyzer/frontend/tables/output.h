/* The options and columns that the commands which print tables share. */
#ifndef ANALYZER_FRONTEND_TABLES_OUTPUT_H
#define ANALYZER_FRONTEND_TABLES_OUTPUT_H

#include "analyzer/frontend/tables/counter_columns.h"
#include "analyzer/frontend/tables/markdown_page.h"
#include "analyzer/frontend/tables/table.h"

/* Stores an enum table_format. */
struct command_option format_option(int *format);

/* For a command that prints a page through the console: the format to print it in. Markdown is
 * made from the page for people, by markdown_page_end(). */
int page_begin(int format);

/* Unknown if the spans, which cost `whole`, do not give the figure. */
int64_t whole_figure(const struct cost *whole, enum figure figure);

/* `wanted`, or with a warning total time if the spans, which cost `whole`, do not give it. */
enum figure usable_sort(enum figure wanted, const struct cost *whole);

/* A table on standard output with these columns and then one for each figure and counter. */
struct table *cost_table_begin(enum table_format format, const char *const *columns, size_t count,
                               const struct counter_columns *counters);
void cost_table_figures(struct table *table, const struct cost *cost,
                        const struct counter_columns *counters, size_t row);

#endif
