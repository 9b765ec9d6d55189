#include "tui/views/top/calls.h"

#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/functions/neighbours.h"
#include "analyzer/query/overview.h"
#include "tui/list/tree.h"
#include "tui/stacks.h"

enum {
    MOST_ROWS_UNFOLDED = 40, /* of a section that would hide those after it */
    AXIS_WIDTH = READABLE_WIDTH + 1,
    COLUMNS_PER_BIN = 2,
    MOST_BINS = 80,
    BINS_PER_LABEL = 8,
    TALLEST_CHART = 10,
    TAIL_ON_ONE_LINE = 110, /* columns */
};

struct slow_row {
    char name[64];
    struct cost cost;
    int64_t span_id;
};

static item_id add_heading(struct list *list, const char *title, size_t row_count, size_t most)
{
    if (row_count == 0)
        return 0;
    list->items[list->item_count] =
        (struct item){.name = title, .style = STYLE_STRONG, .unfolded = {row_count <= most}};
    return (item_id)list->item_count++;
}

static void add_ranking(struct list *list, const char *title, struct ranking *ranking,
                        enum figure figure, size_t most_unfolded)
{
    ranking_sort(ranking, figure, false);
    const item_id heading = add_heading(list, title, ranking->count, most_unfolded);
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row *row = &ranking->rows[i];
        list->items[list->item_count++] = (struct item){.name = row->name,
                                                        .detail = row->detail,
                                                        .values = row->cost.figures,
                                                        .parent = heading,
                                                        .depth = 1};
    }
}

static void add_slowest(struct list *list, const char *title, struct calls *calls, bool shows_time)
{
    const size_t count = calls->durations.slowest.count;
    const item_id heading = add_heading(list, title, count, SIZE_MAX);
    calls->slow_rows = memory_zeroed(count + 1, sizeof *calls->slow_rows);
    for (size_t i = 0; i < count; i++) {
        const struct slow_call *call = &calls->durations.slowest.items[i];
        struct slow_row *row = &calls->slow_rows[i];
        *row = (struct slow_row){.cost = cost_unknown(), .span_id = call->span_id};
        snprintf(row->name, sizeof row->name, "#%zu%s%s", i + 1, shows_time ? "" : ", ",
                 shows_time ? "" : readable_duration(call->dur).text);
        row->cost.figures[FIGURE_TOTAL_DUR] = call->dur;
        row->cost.figures[FIGURE_CALLS] = 1;
        list->items[list->item_count++] = (struct item){.name = row->name,
                                                        .detail = call->detail,
                                                        .values = row->cost.figures,
                                                        .row = row,
                                                        .parent = heading,
                                                        .depth = 1};
    }
}

/* The row has no values, which tells it from every other under a heading. */
static void offer_slowest(struct list *list)
{
    const item_id heading = add_heading(list, "Slowest calls", 1, 1);
    list->items[list->item_count++] = (struct item){
        .name = "Enter reads every span", .style = STYLE_DIM, .parent = heading, .depth = 1};
}

static void keep_rows_named(struct ranking *ranking, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row row = ranking->rows[i];
        if (strcmp(row.name, name) == 0) {
            ranking->rows[i] = ranking->rows[kept];
            ranking->rows[kept++] = row;
        }
    }
    ranking_cut(ranking, kept);
}

static void begin_list(struct list *list, struct calls *calls, enum figure total)
{
    struct neighbours *neighbours = &calls->neighbours;
    list_create(list, 6 + neighbours->callers.count + neighbours->callees.count +
                          calls->details.count + calls->durations.slowest.count);
    list->item_count = 1;
    list->is_tree = true;
    list->name_heading = "";
    list->names_functions = calls->function_cost != NULL;
    const size_t most = list->names_functions ? SIZE_MAX : MOST_ROWS_UNFOLDED;
    add_ranking(list, "Callers", &neighbours->callers, total, most);
    add_ranking(list, "Callees", &neighbours->callees, total, most);
}

static void end_list(struct list *list, const struct calls *calls, const struct measure *measure)
{
    add_cost_columns(list, measure, &calls->neighbours.callers.whole);
    list_sort(list, (struct sort_order){.column = SORT_AS_GIVEN});
    list_move(list, 1);
}

bool calls_load(struct app *app, struct view *view, const char *name, struct calls *calls,
                struct error *error)
{
    const struct measure *measure = app->measure;
    const enum figure total = measure_total_slot(measure);
    struct call_tree tree = {0};
    calls->name = memory_format("%s", name);
    /* The spans add only the slowest calls, for which nobody should wait unasked. */
    const bool loaded = (!overview_is_small(app->db) || app_need_spans(app, error)) &&
                        measure_load_tree(app, &tree, error) &&
                        measure_load_ranking(app, BY_DETAIL, &calls->details, error) &&
                        durations_load(app->db, name, &calls->durations, error);
    if (loaded)
        pivot_neighbours(&tree, measure, name, &calls->neighbours);
    call_tree_free(&tree);
    if (!loaded)
        return false;
    keep_rows_named(&calls->details, name);

    struct list *list = &view->list;
    begin_list(list, calls, total);
    add_slowest(list, "Slowest calls", calls, total == FIGURE_TOTAL_DUR);
    if (calls->durations.slowest.count == 0 && !app->has_spans)
        offer_slowest(list);
    add_ranking(list, "By detail", &calls->details, total, SIZE_MAX);
    end_list(list, calls, measure);
    return true;
}

/* The tree has the stacks that only ran, and those that only waited, under either measure. */
static void keep_rows_with(struct ranking *ranking, enum figure figure)
{
    size_t kept = 0;
    ranking_sort(ranking, figure, false);
    while (kept < ranking->count && ranking->rows[kept].cost.figures[figure] > 0)
        kept++;
    ranking_cut(ranking, kept);
}

bool calls_load_function(struct app *app, struct view *view, const char *name, struct calls *calls,
                         struct error *error)
{
    view->scope = MEASURES_OF_CODE;
    const struct measure *measure = measures_within(&app->measures, view->scope, app->measure);
    const enum figure total = measure_total_slot(measure);
    calls->name = memory_format("%s", name);
    struct digest *digest = stacks_digest(app, error);
    if (digest == NULL ||
        !function_neighbours(digest, measure, name, EACH_NEIGHBOUR_ONCE, &calls->neighbours, error))
        return false;
    keep_rows_with(&calls->neighbours.callers, total);
    keep_rows_with(&calls->neighbours.callees, total);
    const int64_t *figures = calls->neighbours.callers.whole.figures;
    calls->function_cost =
        memory_format("%s: %s with callees, %s itself", measure->name,
                      readable_in(measure->unit, MAX(figures[total], 0)).text,
                      readable_in(measure->unit, MAX(figures[measure_self_slot(measure)], 0)).text);
    begin_list(&view->list, calls, total);
    end_list(&view->list, calls, measure);
    return true;
}

void calls_free(struct calls *calls)
{
    free(calls->name);
    free(calls->function_cost);
    free(calls->slow_rows);
    durations_free(&calls->durations);
    neighbours_free(&calls->neighbours);
    ranking_free(&calls->details);
}

struct subject calls_selected(const struct calls *calls, const struct list *list)
{
    const struct item *item = &list->items[list_selected(list)];
    const struct slow_row *slow = item->row;
    if (calls->function_cost != NULL)
        return (struct subject){.function = item->values == NULL ? calls->name : item->name};
    return (struct subject){.name = item->values == NULL || slow != NULL ? calls->name : item->name,
                            .detail = item->detail,
                            .span_id = slow != NULL ? slow->span_id : 0};
}

void print_durations(FILE *out, const struct durations *durations)
{
    static const enum figure shown[] = {FIGURE_MIN_DUR, FIGURE_P50_DUR,  FIGURE_P95_DUR,
                                        FIGURE_P99_DUR, FIGURE_P999_DUR, FIGURE_P9999_DUR,
                                        FIGURE_MAX_DUR};
    const int64_t *figures = durations->cost.figures;
    fprintf(out, "%s call%s", readable_count(figures[FIGURE_CALLS]).text,
            plural(figures[FIGURE_CALLS]));
    for (size_t i = 0; i < COUNT_OF(shown) && figures[FIGURE_CALLS] > 1; i++) {
        /* The far tail would not fit on the line. */
        const bool begins_line = shown[i] == FIGURE_P99_DUR && COLS < TAIL_ON_ONE_LINE &&
                                 figures[FIGURE_P999_DUR] != QUERY_UNKNOWN;
        if (figures[shown[i]] != QUERY_UNKNOWN)
            fprintf(out, "%s%s %s", begins_line ? "\n" : "  ", measures[shown[i]].name,
                    readable_duration(figures[shown[i]]).text);
    }
}

/* Any call at all shows, however tall the tallest bin is. */
static void draw_bins(const int64_t *bins, int count, struct area area)
{
    int64_t most = 1;
    for (int i = 0; i < count; i++)
        most = MAX(most, bins[i]);
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_at_line(area.top + line);
        draw_right_aligned(&pen, STYLE_DIM, line == 0 ? readable_count(most).text : "",
                           READABLE_WIDTH);
        pen.column = AXIS_WIDTH;
        for (int i = 0; i < count; i++) {
            const int steps =
                (int)((double)MAX(bins[i], 0) / (double)most * area.height * BAR_STEPS);
            const int here = MAX(steps, bins[i] > 0) - (area.height - 1 - line) * BAR_STEPS;
            draw_repeated(&pen, STYLE_TIME_BAR,
                          style_glyphs()->column[MIN(MAX(here, 0), BAR_STEPS)], COLUMNS_PER_BIN);
        }
    }
}

static void draw_histogram(const struct durations *durations, struct area area)
{
    int64_t bins[MOST_BINS] = {0};
    const int room = (COLS - AXIS_WIDTH - 4) / COLUMNS_PER_BIN;
    const int count = MIN(room, MOST_BINS) / BINS_PER_LABEL * BINS_PER_LABEL;
    durations_spread(durations, bins, (size_t)count);
    draw_bins(bins, count, (struct area){area.top, area.height - 1});
    struct pen pen = pen_at_line(area.top + area.height - 1);
    for (int bin = 0; bin <= count; bin += BINS_PER_LABEL) {
        const struct readable label =
            readable_duration(durations_at(durations, (double)bin / count));
        pen.column = AXIS_WIDTH + bin * COLUMNS_PER_BIN - (int)strlen(label.text) / 2;
        draw_text(&pen, STYLE_DIM, label.text);
    }
}

void calls_draw(const struct calls *calls, struct area *rest)
{
    struct pen pen = pen_at_line(rest->top);
    draw_text(&pen, STYLE_ACCENT, calls->name);
    int height = 1;
    if (rest->height > 5) {
        struct writing writing;
        FILE *out = writing_begin(&writing);
        if (calls->function_cost != NULL)
            fputs(calls->function_cost, out);
        else
            print_durations(out, &calls->durations);
        char *text = writing_end(&writing);
        for (char *lines = text; lines != NULL;) {
            pen = pen_at_line(rest->top + height++);
            draw_text(&pen, STYLE_PLAIN, strsep(&lines, "\n"));
        }
        free(text);
    }
    const int chart = MIN(rest->height / 4, TALLEST_CHART);
    if (chart >= 3 && calls->durations.buckets.count > 1) {
        draw_histogram(&calls->durations, (struct area){rest->top + height, chart});
        height += chart;
    }
    rest->top += height;
    rest->height -= height;
}
