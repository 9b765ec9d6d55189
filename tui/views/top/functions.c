#include "tui/views/top/functions.h"

#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/rows.h"
#include "tui/list/tree.h"
#include "tui/stacks.h"
#include "tui/views/chart.h"

/* The measure, its self form, then the others of its weights that fit. Returns self's column. */
static int add_columns(struct list *list, const struct measure *measure, const int64_t *whole)
{
    const struct measure *self = measure_self(measure);
    list_add_column(list, column_of_measure(measure, whole[measure_figure(measure)]));
    const int self_column =
        self == measure
            ? 0
            : list_add_column(list, column_of_measure(self, whole[measure_figure(self)]));
    /* What runs seldom waits too, so a column of the other time would be all but empty. */
    for (const char *const *name = measure->weights->columns;
         measure->weights->has_heaps && *name != NULL; name++) {
        const struct measure *other = measure_find(*name, BY_FUNCTION);
        if (other != self && other != measure && !measure_includes_callees(other))
            list_add_column(list, column_of_measure(other, whole[measure_figure(other)]));
    }
    return self_column > 0 ? self_column : 0;
}

struct sentence {
    FILE *out;
    const struct measure *measure;
};

static void print_part(FILE *out, enum figure_unit unit, int64_t value, const char *what)
{
    if (value > 0)
        fprintf(out, "%s%s %s", ftell(out) > 0 ? ", " : "", readable_in(unit, value).text, what);
}

static void take_program(void *context, sqlite3_stmt *row)
{
    const struct sentence *sentence = context;
    char *name = memory_format("in %s", (const char *)sqlite3_column_text(row, 0));
    print_part(sentence->out, sentence->measure->unit, row_number(row, 1), name);
    free(name);
}

static void take_apart(void *context, sqlite3_stmt *row)
{
    const struct sentence *sentence = context;
    print_part(sentence->out, sentence->measure->unit, row_number(row, 0), "in the recorder");
    print_part(sentence->out, UNIT_NANOSECONDS, row_number(row, 1), "waiting for a core");
}

static bool load_heading(const struct app *app, const struct measure *measure,
                         struct functions *functions, struct error *error)
{
    struct writing writing;
    bool loaded = rows_formatted(
        app->db, take_program, &(struct sentence){writing_begin(&writing), measure}, error,
        "SELECT name, " KNOWN_SUM(
            "t.%s") " FROM %s t JOIN process USING (upid)"
                    " WHERE name NOT NULL AND (SELECT count(*) FROM main.process) > 1 GROUP BY 1 "
                    "ORDER BY 2 DESC, 1 LIMIT 20",
        measure->weight, measure->weight, measure->weights->views[BY_PATH]);
    functions->programs = writing_end(&writing);

    /* The kernel counts runnable time over a thread's whole life, which a selection may cut. */
    FILE *out = writing_begin(&writing);
    loaded = loaded &&
             rows_formatted(app->db, take_apart, &(struct sentence){out, measure}, error,
                            "SELECT (SELECT %s FROM %z),"
                            " (SELECT " KNOWN_SUM("runnable_dur") " FROM process WHERE NOT %d)",
                            measure->column,
                            stacks_rows_of(measure->weights->views[BY_FUNCTION], RECORDER_FUNCTION),
                            selection_is_set(&app->selection));
    functions->apart = writing_end(&writing);
    return loaded;
}

static int compare_costs(const void *left, const void *right, void *figure)
{
    const struct item *a = left;
    const struct item *b = right;
    const enum figure by = *(const enum figure *)figure;
    const int order = figure_order(a->values[by], b->values[by], false);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static void fill_items(struct list *list, const struct code_ranking *ranking,
                       const struct measure *measure)
{
    list_create(list, ranking->rows.count + 1);
    list->item_count = 1;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct code_entry *row = &ranking->rows.items[i];
        if (measure->weights->has_heaps || row->figures[measure_figure(measure)] > 0)
            list->items[list->item_count++] =
                (struct item){.name = row->frames.items[0].function,
                              .detail = row->reason != NULL ? row->reason : code_entry_heap(row),
                              .values = row->figures,
                              .row = row};
    }
    /* A cursor whose function is gone by another measure keeps its id, which must be its rank. */
    enum figure figure = measure_figure(measure_self(measure));
    if (!measure->weights->has_heaps)
        qsort_r(list->items + 1, list->item_count - 1, sizeof *list->items, compare_costs, &figure);
}

bool functions_load(struct app *app, struct view *view, struct functions *functions,
                    struct error *error)
{
    view->scope = MEASURES_OF_CODE;
    const struct measure *measure = measures_within(&app->measures, view->scope, app->measure);
    const struct code_request request = {.by = BY_FUNCTION,
                                         .sort = measure_self(measure),
                                         .omits_recorder = true,
                                         .needs_no_order = !measure->weights->has_heaps,
                                         .keeps_callers = !measure->weights->has_heaps};
    if (!code_ranking_load(app->db, &request, &functions->ranking, error))
        return false;
    struct list *list = &view->list;
    fill_items(list, &functions->ranking, measure);
    list->name_heading =
        measure_is_wait(measure) ? "function, and the call that blocked" : "function";
    list->names_functions = true;
    list->bar_style = measure_bar_style(measure);
    list_sort(list,
              (struct sort_order){.column = add_columns(list, measure, functions->ranking.whole)});
    if (list->item_count == 1)
        view->advice = stacks_advice(app, measure);
    return measure->weights->has_heaps || load_heading(app, measure, functions, error);
}

void functions_free(struct functions *functions)
{
    code_ranking_free(&functions->ranking);
    free(functions->programs);
    free(functions->apart);
}

void functions_draw(const struct functions *functions, struct area *rest)
{
    if (functions->programs != NULL && functions->programs[0] != '\0') {
        struct pen pen = take_line(rest);
        draw_text(&pen, STYLE_ACCENT, functions->programs);
    }
    if (functions->apart != NULL && functions->apart[0] != '\0') {
        struct pen pen = take_line(rest);
        draw_text(&pen, STYLE_DIM, "Not in the rows: ");
        draw_text(&pen, STYLE_DIM, functions->apart);
    }
}
