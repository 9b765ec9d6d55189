/* A heap over time, and under it who allocated: passes, functions, lines or stacks. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/query/memory/pass_allocations.h"
#include "analyzer/query/rows.h"
#include "tui/app.h"
#include "tui/views/chart.h"
#include "tui/views/memory/cursor.h"
#include "tui/views/memory/rows.h"

struct state {
    bool has_chosen; /* the first grouping and order, from the input */
    struct memory_choice choice;
    size_t chart;
    series_list charts;
    bool keeps_charts; /* while only the list changes: a build's heaps are many */
    struct memory_cursor cursor;
};

enum {
    ACTION_GROUP = ACTION_OWN,
    ACTION_ORDER,
    ACTION_STANDARD,
    ACTION_NEXT_CHART,
    ACTION_PREVIOUS_CHART,
    ACTION_MAPPED,
    ACTION_EARLIER,
    ACTION_LATER,
    ACTION_MUCH_EARLIER,
    ACTION_MUCH_LATER,
    ACTION_MARK,
};

static const struct binding keys[] = {
    {ACTION_OPEN, .help = "show the code, unfold a stack, or show the pass", .label = "open"},
    {ACTION_GROUP, {'b'}, .help = "group by pass, function, line or stack", .label = "by"},
    {ACTION_ORDER,
     {'o'},
     .help = "rank by what was allocated, live at the peak, or leaked",
     .label = "peak/leaks"},
    {ACTION_EARLIER,
     {','},
     .help = "move the chart's cursor back: what was live then?",
     .label = "cursor"},
    {ACTION_LATER, {'.'}, .help = "move it forward"},
    {ACTION_MUCH_EARLIER, {'{'}, .help = "move it back by ten columns"},
    {ACTION_MUCH_LATER, {'}'}, .help = "move it forward by ten columns"},
    {ACTION_MARK, {'v'}, .help = "start a range at the cursor, or end that: what grew?"},
    {ACTION_NEXT_CHART, {']'}, .help = "chart the next heap or process", .label = "heap"},
    {ACTION_PREVIOUS_CHART, {'['}, .help = "chart the previous one"},
    {ACTION_MAPPED, {'p'}, .help = "chart and rank what was mapped with mmap, or go back"},
    {ACTION_STANDARD,
     {'a'},
     .help = "show the standard library's functions, or charge their callers"},
    {0},
};

/* Functions if the program has no passes of its own. After a kill, what was live matters most. */
static bool choose(sqlite3 *db, struct state *state, struct error *error)
{
    struct allocation_facts facts = {0};
    int64_t by_function = 0;
    if (!allocation_facts_load(db, &facts, error) ||
        !rows_each(db,
                   "SELECT 1 FROM function_alloc WHERE NOT EXISTS (SELECT 1 FROM call_tree"
                   " WHERE depth > 0 AND alloc_bytes > 0) LIMIT 1",
                   row_take_number, &by_function, error))
        return false;
    state->has_chosen = facts.recorded || facts.mapped;
    if (by_function)
        state->choice.grouping = MEMORY_BY_FUNCTION;
    if (facts.died)
        state->choice.order = MEMORY_AT_END;
    return true;
}

/* A resident size goes with the largest heap. */
static const char *charted_heap(const struct state *state)
{
    const struct series *charts = state->charts.items;
    if (state->charts.count == 0 || charts->kind != SERIES_HEAP)
        return NULL;
    return charts[charts[state->chart].kind == SERIES_HEAP ? state->chart : 0].name;
}

static bool load_charts(sqlite3 *db, struct state *state, struct error *error)
{
    series_list charts = {0};
    if (!series_load(db, SERIES_HEAP, &charts, error) ||
        !series_load(db, SERIES_RESIDENT, &charts, error)) {
        series_free(&charts);
        return false;
    }
    series_free(&state->charts);
    state->charts = charts;
    if (state->chart >= charts.count)
        state->chart = 0;
    return true;
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    struct state *state = view->state;
    struct memory_rows *rows = view->data = memory_zeroed(1, sizeof *rows);
    /* A range that was marked by key is drawn on the chart, and does not cut it. */
    const bool keeps_charts =
        state->keeps_charts || (app->is_marked_by_key && state->charts.count > 0);
    if (!state->has_chosen && !choose(app->db, state, error))
        return false;
    const enum memory_extent extent = memory_cursor_adopt(&state->cursor, app);
    if (extent != state->choice.extent) {
        state->choice.order = 0;
        view->is_new_list = true;
    }
    state->choice.extent = extent;
    if ((!keeps_charts && !load_charts(app->db, state, error)) ||
        !memory_rows_load(app, view, state->choice, charted_heap(state), rows, error))
        return false;
    if (state->charts.count == 0)
        view->advice = rows->advice;
    return true;
}

static bool reload_list(struct app *app, struct state *state, enum place place)
{
    state->keeps_charts = true;
    const bool loaded = app_reload(app, place);
    state->keeps_charts = false;
    return loaded;
}

static void release(void *data)
{
    memory_rows_free(data);
    free(data);
}

static void release_state(void *state)
{
    series_free(&((struct state *)state)->charts);
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    (void)app;
    const struct state *state = view->state;
    const struct memory_rows *rows = view->data;
    if (state->charts.count > 0)
        chart_draw(&state->charts, state->chart, memory_cursor_drawn(&state->cursor), rest);
    struct pen pen = take_line(rest);
    if (rows->advice != NULL)
        draw_wrapped(*rest, STYLE_PLAIN, rows->advice, 0);
    else
        draw_text(&pen, STYLE_ACCENT, rows->title);
}

static const struct code_location *selected_place(const struct view *view)
{
    const item_id id = list_selected(&view->list);
    return id != 0 ? view->list.items[id].row : NULL;
}

static enum memory_grouping grouping_of(const struct view *view)
{
    return ((const struct state *)view->state)->choice.grouping;
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct code_location *place = selected_place(view);
    if (place == NULL || strcmp(place->function, OUTSIDE_ANY_SPAN) == 0)
        return (struct subject){0};
    if (grouping_of(view) == MEMORY_BY_PASS)
        return (struct subject){.name = place->function};
    return (struct subject){.function = place->function, .line = MAX(place->line, 0)};
}

static void select_row(struct app *app, struct view *view, const struct subject *subject)
{
    (void)app;
    if (view->list.items != NULL)
        list_select_name(&view->list,
                         grouping_of(view) == MEMORY_BY_PASS ? subject->name : subject->function,
                         NULL);
}

static bool open_row(struct app *app, struct view *view)
{
    const struct subject subject = selected(app, view);
    if ((subject.name == NULL && subject.function == NULL) ||
        view->list.items[list_selected(&view->list)].first_child != 0)
        return false;
    app_jump(app, subject.function != NULL ? VIEW_CODE : VIEW_PASSES, subject);
    return true;
}

static void show_chart(struct app *app, struct view *view, size_t chart)
{
    struct state *state = view->state;
    const size_t before = state->chart;
    const char *heap = charted_heap(state);
    state->chart = chart;
    if (heap == NULL || strcmp(heap, charted_heap(state)) == 0)
        return;
    const bool lists_others = grouping_of(view) == MEMORY_BY_PASS ||
                              strcmp(heap, MAPPED_HEAP) == 0 ||
                              strcmp(charted_heap(state), MAPPED_HEAP) == 0;
    if (lists_others && !reload_list(app, state, PLACE_KEPT))
        state->chart = before;
}

static void toggle_mapped(struct app *app, struct view *view)
{
    const struct state *state = view->state;
    const struct series *charts = state->charts.items;
    size_t chart = 0;
    while (chart < state->charts.count && !series_is_mapped(&charts[chart]))
        chart++;
    if (chart == state->charts.count)
        error_set(&app->notice, "This input has no heap " MAPPED_HEAP ".");
    else
        show_chart(app, view, series_is_mapped(&charts[state->chart]) ? 0 : chart);
}

static void step_chart(struct app *app, struct view *view, bool forward)
{
    struct state *state = view->state;
    const size_t count = state->charts.count;
    if (count < 2) {
        error_set(&app->notice, "This input has no other heap.");
        return;
    }
    show_chart(app, view, (state->chart + (forward ? 1 : count - 1)) % count);
}

static bool is_next_move(key_code key, size_t waiting)
{
    return waiting == 0 && (key == ',' || key == '.' || key == '{' || key == '}');
}

static void use_cursor(struct app *app, struct state *state, int action)
{
    static const int columns[] = {-1, 1, -10, 10};
    if (state->charts.count == 0)
        return;
    const struct series *series = &state->charts.items[state->chart];
    if (action == ACTION_MARK)
        memory_cursor_toggle_range(&state->cursor, series);
    else
        memory_cursor_move(&state->cursor, series, columns[action - ACTION_EARLIER]);
    /* A key that is held down waits for no list. */
    if (!terminal_look_ahead(is_next_move))
        memory_cursor_select(&state->cursor, series, app);
}

static bool act(struct app *app, struct view *view, int action)
{
    struct state *state = view->state;
    const struct memory_choice before = state->choice;
    switch (action) {
    case ACTION_OPEN:
        return open_row(app, view);
    case ACTION_NEXT_CHART:
    case ACTION_PREVIOUS_CHART:
        step_chart(app, view, action == ACTION_NEXT_CHART);
        return true;
    case ACTION_MAPPED:
        toggle_mapped(app, view);
        return true;
    case ACTION_EARLIER:
    case ACTION_LATER:
    case ACTION_MUCH_EARLIER:
    case ACTION_MUCH_LATER:
    case ACTION_MARK:
        use_cursor(app, state, action);
        return true;
    case ACTION_GROUP:
        state->choice.grouping = (before.grouping + 1) % MEMORY_GROUPINGS;
        break;
    case ACTION_ORDER:
        state->choice.order = (before.order + 1) % MEMORY_ORDERS;
        break;
    case ACTION_STANDARD:
        state->choice.shows_standard = !before.shows_standard;
        break;
    default:
        return false;
    }
    state->has_chosen = true;
    const struct pattern filter = view->list.filter;
    if (!reload_list(app, state, PLACE_RESET))
        state->choice = before;
    else if (view->list.items != NULL)
        list_filter(&view->list, &filter);
    return true;
}

static void describe(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct state *state = view->state;
    const struct code_location *place = selected_place(view);
    if (place != NULL && place->file != NULL) {
        text_print(out, place->file);
        fprintf(out, place->line > 0 ? ":%" PRId64 "\n" : "\n", place->line);
    }
    if (state->charts.count > 0)
        chart_describe(&state->charts.items[state->chart], out);
}

const struct view_type memory_view = {
    .title = "Memory",
    .question = "what was live at the peak, what grew, and what leaked?",
    .state_size = sizeof(struct state),
    .release_state = release_state,
    .keys = keys,
    .load = load,
    .release = release,
    .draw = draw,
    .act = act,
    .selected = selected,
    .select = select_row,
    .describe = describe,
};
