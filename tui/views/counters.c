/* A level as a chart, over a tree of the counters and their passes, or of the passes and theirs. */
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/memory/pass_allocations.h"
#include "analyzer/query/spans/counter_table.h"
#include "tui/views/chart.h"
#include "tui/views/memory/rows.h"

enum {
    SLOT_VALUE,
    SLOT_PERCENT,
    SLOT_WHOLE,
    SLOTS,
};

struct row {
    int64_t values[SLOTS];
    const char *span_name;
};

struct state {
    bool by_pass;
    size_t chart;
    series_list *levels_in_hand; /* while regrouping, which need not read millions of them again */
};

/* The levels are the first items. */
struct counters {
    series_list levels;
    struct counter_table table;
    struct row *rows;
    struct intern_table texts;
};

enum {
    ACTION_GROUP = ACTION_OWN
};

static const struct binding keys[] = {
    {ACTION_OPEN, .help = "fold or unfold, or show the pass in the tree", .label = "open"},
    {ACTION_GROUP, {'b'}, .help = "group by counter or by pass", .label = "by"},
    {0},
};

static struct readable format_share(const struct item *item, int64_t percent)
{
    if (percent == QUERY_UNKNOWN)
        return (struct readable){""};
    return readable_share(item->values[SLOT_VALUE], item->values[SLOT_WHOLE]);
}

static void put_item(struct view *view, item_id id, struct item item, int64_t value, int64_t whole,
                     const char *span_name)
{
    struct row *row = &((struct counters *)view->data)->rows[id];
    const bool has_share = value >= 0 && value <= whole && whole > 0;
    *row = (struct row){
        {value, has_share ? (int64_t)((double)value / (double)whole * 100 + 0.5) : QUERY_UNKNOWN,
         whole},
        span_name};
    item.values = value != QUERY_UNKNOWN ? row->values : NULL;
    item.row = row;
    item.depth = item.parent != 0;
    view->list.items[id] = item;
}

static void fill_items(struct view *view, bool by_pass)
{
    struct counters *counters = view->data;
    const struct counter_cell *cells = counters->table.cells.items;
    size_t count = 1 + counters->levels.count;
    for (size_t i = 0; i < counters->table.cells.count; i++)
        count += 1 + cells[i].starts_group;
    list_create(&view->list, count);
    counters->rows = memory_zeroed(count, sizeof *counters->rows);
    item_id id = 1;
    for (size_t i = 0; i < counters->levels.count; i++) {
        const struct series *level = &counters->levels.items[i];
        const char *source = level->kind == SERIES_LEVEL ? "level" : "heartbeats";
        const char *detail =
            keep_text(&counters->texts, level->process == NULL
                                            ? memory_format("(%s)", source)
                                            : memory_format("(%s of %s)", source, level->process));
        put_item(view, id++, (struct item){.name = level->name, .detail = detail}, level->peak, 0,
                 NULL);
    }
    item_id group = 0;
    for (size_t i = 0; i < counters->table.cells.count; i++) {
        const struct counter_cell *cell = &cells[i];
        const struct item counter = {.name = cell->counter,
                                     .detail = cell->is_peak ? "(peak)" : NULL};
        const struct item pass = {.name =
                                      cell->span_name != NULL ? cell->span_name : OUTSIDE_ANY_SPAN};
        if (cell->starts_group) {
            group = id++;
            put_item(view, group, by_pass ? pass : counter, by_pass ? QUERY_UNKNOWN : cell->whole,
                     0, by_pass ? cell->span_name : NULL);
        }
        struct item child = by_pass ? counter : pass;
        child.parent = group;
        put_item(view, id++, child, cell->value, cell->is_peak ? 0 : cell->whole, cell->span_name);
    }
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    const struct state *state = view->state;
    struct counters *counters = view->data = memory_zeroed(1, sizeof *counters);
    if (!app_need_spans(app, error) ||
        (state->levels_in_hand == NULL &&
         (!series_load(app->db, SERIES_LEVEL, &counters->levels, error) ||
          !series_load(app->db, SERIES_ACTIVITY, &counters->levels, error))) ||
        !counter_table_load(app->db, state->by_pass, &counters->table, error))
        return false;
    if (state->levels_in_hand != NULL) {
        counters->levels = *state->levels_in_hand;
        *state->levels_in_hand = (series_list){0};
    }
    struct list *list = &view->list;
    fill_items(view, state->by_pass);
    list->is_tree = true;
    list->name_heading = state->by_pass ? "pass, without children" : "counter";
    list_add_column(list, (struct column){"value", SLOT_VALUE, .unit = UNIT_COUNT});
    list_add_column(list, (struct column){"percent", SLOT_PERCENT, .format = format_share});
    /* All of them if they are few, or else only the first pass: the counters' totals come first. */
    for (item_id id = 1; id < list->item_count; id++)
        list->items[id].unfolded[FOLDS_NOW] = list->item_count <= (size_t)LINES / 2 ||
                                              (state->by_pass && id == counters->levels.count + 1);
    list_sort(list, (struct sort_order){.column = SORT_AS_GIVEN});
    if (list->item_count == 1 && selection_is_set(&app->selection))
        view->advice = "No counter is selected: they are kept only as totals of whole inputs.\n\n"
                       "Esc clears the selection.";
    else if (list->item_count == 1)
        view->advice = "This input has no counters. To get them, have the program call\n\n"
                       "    passtrace_count(NAME, AMOUNT)   for a sum in each pass\n"
                       "    passtrace_peak(NAME, VALUE)     for a maximum in each pass\n"
                       "    passtrace_level(NAME, VALUE)    for a chart over time";
    return true;
}

static void release(void *data)
{
    struct counters *counters = data;
    series_free(&counters->levels);
    counter_table_free(&counters->table);
    intern_free(&counters->texts);
    free(counters->rows);
    free(counters);
}

static const struct series *selected_level(const struct view *view)
{
    const series_list *levels = &((const struct counters *)view->data)->levels;
    const item_id id = list_selected(&view->list);
    return id > 0 && id <= levels->count ? &levels->items[id - 1] : NULL;
}

static void draw_calls(struct pen pen, const struct counter_table *table)
{
    static const char *const words[CALL_KINDS] = {"direct", "exact", "under", "over", "builtin"};
    draw_text(&pen, STYLE_ACCENT, readable_count(table->total_calls).text);
    draw_text(&pen, STYLE_ACCENT, " calls");
    for (int kind = 0; kind < CALL_KINDS; kind++) {
        char text[64];
        snprintf(text, sizeof text, "%c %s %s", kind == 0 ? ':' : ',',
                 readable_share(table->calls[kind], table->total_calls).text, words[kind]);
        draw_text(&pen, STYLE_PLAIN, text);
    }
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    (void)app;
    struct state *state = view->state;
    const struct counters *counters = view->data;
    if (selected_level(view) != NULL)
        state->chart = list_selected(&view->list) - 1;
    if (counters->levels.count > 0)
        chart_draw(&counters->levels, state->chart % counters->levels.count,
                   (struct chart_cursor){0}, rest);
    if (counters->table.total_calls > 0)
        draw_calls(take_line(rest), &counters->table);
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct counters *counters = view->data;
    return (struct subject){.name = counters->rows[list_selected(&view->list)].span_name};
}

static void select_pass(struct app *app, struct view *view, const struct subject *subject)
{
    (void)app;
    list_select_name(&view->list, subject->name, NULL);
}

static bool act(struct app *app, struct view *view, int action)
{
    struct state *state = view->state;
    if (action == ACTION_GROUP) {
        state->by_pass = !state->by_pass;
        state->levels_in_hand = &((struct counters *)view->data)->levels;
        if (!app_reload(app, PLACE_RESET))
            state->by_pass = !state->by_pass;
        state->levels_in_hand = NULL;
        return true;
    }
    if (action != ACTION_OPEN || selected(app, view).name == NULL ||
        view->list.items[list_selected(&view->list)].first_child != 0)
        return false;
    app_jump(app, VIEW_PASSES, selected(app, view));
    return true;
}

static void status(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct list *list = &view->list;
    const struct item *item = &list->items[list_selected(list)];
    const item_id most = list_costliest_child(list, list_selected(list));
    if (item->values != NULL && most != 0)
        fprintf(out, "%s: %s, most in %s", item->name,
                readable_exact(item->values[SLOT_VALUE]).text, list->items[most].name);
}

static void describe(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    if (selected_level(view) != NULL)
        chart_describe(selected_level(view), out);
}

const struct view_type counters_view = {
    .title = "Counters",
    .question = "what did the program count, and in which pass?",
    .state_size = sizeof(struct state),
    .keys = keys,
    .load = load,
    .release = release,
    .ignores_measure = true,
    .draw = draw,
    .act = act,
    .selected = selected,
    .select = select_pass,
    .status = status,
    .describe = describe,
};
