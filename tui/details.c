/* The text of the detail pane. */
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "tui/frame.h"

static void print_figures(FILE *out, const struct list *list, const struct item *item)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "", [UNIT_NANOSECONDS] = " ns", [UNIT_BYTES] = " B"};
    enum {
        FIGURE_WIDTH = 40
    };
    int used = 0;
    for (int i = 0; i < list->column_count && item->values != NULL; i++) {
        const struct column *column = &list->columns[i];
        const int64_t value = item->values[column->slot];
        if (value == QUERY_UNKNOWN)
            continue;
        if (used > 0 && used + FIGURE_WIDTH > COLS) {
            fputc('\n', out);
            used = 0;
        }
        fputs(used > 0 ? "  " : " ", out);
        const int width = (int)text_print_fit(out, column->heading, 11);
        fprintf(out, "%*s %8s %14s%-3s", 11 - width, "", column_text(column, item).text,
                column->format == NULL ? readable_exact(value).text : "",
                column->format == NULL ? units[column->unit] : "");
        used += FIGURE_WIDTH;
    }
    if (used > 0)
        fputc('\n', out);
}

static void print_item(FILE *out, const struct list *list)
{
    const struct item *item = &list->items[list_selected(list)];
    text_print(out, item->name);
    if (item->detail != NULL) {
        fputs("  ", out);
        text_print(out, item->detail);
    }
    fputc('\n', out);
    print_figures(out, list, item);
}

char *app_details(const struct app *app)
{
    const struct list *list = app_list(app);
    struct writing writing;
    FILE *out = writing_begin(&writing);
    if (list != NULL && list_selected(list) != 0)
        print_item(out, list);
    if (app_advice(app) == NULL && app->view->type->describe != NULL)
        app->view->type->describe(app, app->view, out);
    if (ftell(out) == 0)
        fputs("Nothing is selected.\n", out);
    char *text = writing_end(&writing);
    char *safe = safe_lines(text);
    free(text);
    return safe;
}
