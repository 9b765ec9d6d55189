/* A list's rows as text for people, or as CSV with exact figures. */
#include <stdlib.h>
#include <sys/param.h>

#include "analyzer/base/text/safe.h"
#include "tui/list/list.h"

enum {
    DEEPEST_INDENT = 100
};

static void save_csv(const struct list *list, FILE *out)
{
    const char *headings[MAX_COLUMNS + 3] = {"depth", "name", "detail"};
    for (int i = 0; i < list->column_count; i++)
        headings[3 + i] = list->columns[i].heading;
    const size_t skipped = list->is_tree ? 0 : 1;
    struct table *table =
        table_begin(out, TABLE_CSV, headings + skipped, (size_t)list->column_count + 3 - skipped);
    for (size_t row = 0; row < list->row_count; row++) {
        const struct item *item = &list->items[list->rows[row]];
        if (list->is_tree)
            table_integer(table, item->depth);
        table_text(table, item->name);
        table_text(table, item->detail);
        for (int i = 0; i < list->column_count; i++)
            table_figure(table, item->values != NULL ? item->values[list->columns[i].slot]
                                                     : QUERY_UNKNOWN);
    }
    table_end(table);
}

static void print_cell(FILE *out, const struct column *column, const char *text)
{
    const int width = MAX((int)text_width(column->heading), MAX(column->width, READABLE_WIDTH));
    fprintf(out, "%*s", MAX(width - (int)text_width(text), 0), "");
    text_print(out, text);
    fputs("  ", out);
}

static void save_text(const struct list *list, FILE *out)
{
    const struct column *shared = list_shared_column(list);
    if (list->name_heading != NULL) {
        fputs(shared != NULL ? " share  " : "", out);
        for (int i = 0; i < list->column_count; i++)
            print_cell(out, &list->columns[i], list->columns[i].heading);
        text_print(out, list->name_heading);
        fputc('\n', out);
    }
    for (size_t row = 0; row < list->row_count; row++) {
        const struct item *item = &list->items[list->rows[row]];
        if (shared != NULL)
            fprintf(out, "%6s  ", readable_share(column_weight(shared, item), shared->whole).text);
        for (int i = 0; i < list->column_count; i++)
            print_cell(out, &list->columns[i], column_text(&list->columns[i], item).text);
        fprintf(out, "%*s", 2 * (int)MIN(item->depth, DEEPEST_INDENT), "");
        text_print(out, item->name);
        if (item->detail != NULL) {
            fputs("  ", out);
            text_print(out, item->detail);
        }
        fputc('\n', out);
    }
}

void list_save(const struct list *list, FILE *out, enum table_format format)
{
    if (format == TABLE_CSV)
        save_csv(list, out);
    else
        save_text(list, out);
}
