/* The ranking of names, details, arguments or functions, and from there the calls of one name. */
#include <inttypes.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/query/spans/by_argument.h"
#include "tui/list/tree.h"
#include "tui/views/chart.h"
#include "tui/views/top/calls.h"
#include "tui/views/top/functions.h"

/* A name that was opened, and the list's place before that. */
struct step {
    char *name;
    bool is_function;
    struct pattern filter;
    struct sort_order order;
    item_id selected;
    size_t top;
};

struct state {
    bool was_shown;
    enum row_key grouping;
    char *argument; /* by whose value the names are ranked instead; else NULL */
    ARRAY(struct step) steps;
};

/* Only one of these is loaded. */
struct top {
    struct ranking ranking;
    struct functions functions;
    struct calls calls;
};

enum {
    ACTION_GROUP = ACTION_OWN,
    ACTION_TREE,
    ACTION_CALLERS,
    ACTION_ARGUMENT,
};

enum {
    MOST_VALUES = 10000 /* an id may have millions */
};

#define GROUP_KEY                                                                                 \
    {                                                                                             \
        ACTION_GROUP, {'b'}, .help = "rank by name, by detail or by function", .label = "rank by" \
    }
#define ARGUMENT_KEY                                                       \
    {                                                                      \
        ACTION_ARGUMENT, {'a'}, .help = "rank by the value of an argument" \
    }
#define TREE_KEY                                                                 \
    {                                                                            \
        ACTION_TREE, {'t'}, .help = "show the name in the tree", .label = "tree" \
    }

static const struct binding ranking_keys[] = {
    {ACTION_OPEN, .help = "its durations, callers, callees and slowest calls", .label = "calls"},
    GROUP_KEY,
    ARGUMENT_KEY,
    TREE_KEY,
    {0},
};

static const struct binding detail_keys[] = {
    {ACTION_OPEN, .help = "show its slowest call in the timeline", .label = "slowest"},
    GROUP_KEY,
    ARGUMENT_KEY,
    TREE_KEY,
    {0},
};

static const struct binding function_keys[] = {
    {ACTION_OPEN, .help = "show the function's code", .label = "code"},
    {ACTION_CALLERS, {'c'}, .help = "its callers and callees", .label = "callers"},
    GROUP_KEY,
    ARGUMENT_KEY,
    TREE_KEY,
    {0},
};

static const struct binding calls_keys[] = {
    {ACTION_OPEN, .help = "go to a caller or a callee; show a call in the timeline",
     .label = "open"},
    {ACTION_BACK, .help = "back", .label = "back"},
    TREE_KEY,
    {0},
};

static bool load_values(struct app *app, const char *key, struct ranking *ranking,
                        struct error *error)
{
    const enum figure sort =
        measure_is_rolled_up(app->measure) ? measure_figure(app->measure) : FIGURE_TOTAL_DUR;
    return app_need_spans(app, error) &&
           ranking_by_argument(app->db, key, sort, MOST_VALUES, ranking, error);
}

static bool load_ranking(struct app *app, struct view *view, bool by_detail, struct error *error)
{
    struct ranking *ranking = &((struct top *)view->data)->ranking;
    const char *argument = ((const struct state *)view->state)->argument;
    if (argument != NULL
            ? !load_values(app, argument, ranking, error)
            : !measure_load_ranking(app, by_detail ? BY_DETAIL : BY_NAME, ranking, error))
        return false;
    struct list *list = &view->list;
    list_create(list, ranking->count + 1);
    for (size_t i = 0; i < ranking->count; i++) {
        const struct ranking_row *row = &ranking->rows[i];
        list->items[i + 1] = (struct item){
            .name = row->name, .detail = row->detail, .values = row->cost.figures, .row = row};
    }
    list->name_heading = argument != NULL ? "name and value"
                         : by_detail      ? "name and detail"
                                          : "name";
    view->keys = by_detail ? detail_keys : NULL;
    list_sort(list,
              (struct sort_order){.column = add_cost_columns(list, app->measure, &ranking->whole)});
    if (ranking->count == 0 && by_detail)
        view->advice = "No span in this input has a detail: the file, function or request that it "
                       "worked on.\n\nTo get them, begin spans with passtrace_begin_detail().";
    else if (ranking->count == 0)
        view->advice = NO_SPANS_ADVICE;
    else if (ranking->whole.figures[measure_total_slot(app->measure)] == QUERY_UNKNOWN)
        view->advice = measure_advice(app->measure);
    else if (list->columns[0].slot != measure_total_slot(app->measure) &&
             list->columns[0].slot != measure_self_slot(app->measure))
        view->advice = "No span with a detail has this measure: m goes on to the next.";
    return true;
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    struct state *state = view->state;
    struct top *top = view->data = memory_zeroed(1, sizeof *top);
    if (!state->was_shown && app->opens_on_functions)
        state->grouping = BY_FUNCTION;
    state->was_shown = true;
    if (state->steps.count > 0) {
        const struct step *step = ARRAY_LAST(&state->steps);
        view->keys = calls_keys;
        return (step->is_function ? calls_load_function : calls_load)(app, view, step->name,
                                                                      &top->calls, error);
    }
    if (state->argument != NULL || state->grouping != BY_FUNCTION)
        return load_ranking(app, view, state->argument != NULL || state->grouping == BY_DETAIL,
                            error);
    view->keys = function_keys;
    return functions_load(app, view, &top->functions, error);
}

static void release(void *data)
{
    struct top *top = data;
    ranking_free(&top->ranking);
    functions_free(&top->functions);
    calls_free(&top->calls);
    free(top);
}

static void release_state(void *data)
{
    struct state *state = data;
    while (state->steps.count > 0)
        free(state->steps.items[--state->steps.count].name);
    ARRAY_FREE(&state->steps);
    free(state->argument);
}

static const struct calls *calls_of(const struct view *view)
{
    const struct top *top = view->data;
    return top->calls.name != NULL ? &top->calls : NULL;
}

/* NULL unless the list ranks its values. */
static const char *argument_of(const struct view *view)
{
    return calls_of(view) == NULL ? ((const struct state *)view->state)->argument : NULL;
}

static void draw_argument(const struct view *view, struct area *rest)
{
    const struct ranking *ranking = &((const struct top *)view->data)->ranking;
    struct pen pen = take_line(rest);
    draw_text(&pen, STYLE_DIM, "By the argument ");
    draw_text(&pen, STYLE_ACCENT, argument_of(view));
    if (ranking->unlimited_count > (int64_t)ranking->count)
        draw_text(&pen, STYLE_DIM, "; the smallest rows are left out");
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    (void)app;
    if (calls_of(view) != NULL)
        calls_draw(calls_of(view), rest);
    if (argument_of(view) != NULL)
        draw_argument(view, rest);
    functions_draw(&((const struct top *)view->data)->functions, rest);
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct item *item = &view->list.items[list_selected(&view->list)];
    if (calls_of(view) != NULL)
        return calls_selected(calls_of(view), &view->list);
    if (view->keys == function_keys)
        return (struct subject){.function = item->name};
    return (struct subject){.name = item->name,
                            .detail = argument_of(view) == NULL ? item->detail : NULL};
}

static void open_name(struct app *app, struct view *view, const char *name, bool is_function)
{
    struct state *state = view->state;
    const struct list *list = &view->list;
    ARRAY_PUSH(&state->steps, (struct step){memory_format("%s", name), is_function, list->filter,
                                            list->order, list_selected(list), list->top});
    if (app_reload(app, PLACE_RESET))
        app->search = (struct pattern){0};
    else
        free(state->steps.items[--state->steps.count].name);
}

/* Goes back to where the step of that index was taken. */
static void return_to(struct app *app, struct view *view, size_t index)
{
    struct state *state = view->state;
    const size_t count = state->steps.count;
    const struct step *step = &state->steps.items[index];
    state->steps.count = index;
    if (!app_reload(app, PLACE_RESET)) {
        state->steps.count = count;
        return;
    }
    struct list *list = &view->list;
    list_sort(list, step->order);
    list_filter(list, &step->filter);
    if (step->selected < list->item_count)
        list_select(list, step->selected);
    list->top = step->top;
    /* The rows may be others by now. */
    if (index == 0 && step->is_function == (view->keys == function_keys))
        list_select_name(list, step->name, NULL);
    for (size_t i = index; i < count; i++)
        free(state->steps.items[i].name);
}

static bool shows_calls_of(const struct view *view, const char *name)
{
    return calls_of(view) != NULL && strcmp(calls_of(view)->name, name) == 0;
}

static void select_row(struct app *app, struct view *view, const struct subject *subject)
{
    const char *name = subject->name;
    if (view->keys == function_keys)
        list_select_name(&view->list, subject->function, NULL);
    if (subject->function != NULL && subject->wants_calls) {
        if (!shows_calls_of(view, subject->function))
            open_name(app, view, subject->function, true);
        return;
    }
    if (name == NULL || shows_calls_of(view, name))
        return;
    if (calls_of(view) != NULL) {
        const char *here = selected(app, view).name;
        if (!subject->wants_calls && here != NULL && strcmp(here, name) == 0)
            return;
        return_to(app, view, 0);
    }
    if (calls_of(view) == NULL && view->keys != function_keys) {
        list_select_name(&view->list, name, subject->detail);
        list_select_name(&view->list, name, NULL);
    }
    if (subject->wants_calls)
        open_name(app, view, name, false);
}

static void open_value(struct app *app, const struct view *view, const struct ranking_row *row)
{
    struct subject subject = {.name = row->name};
    if (slowest_with_argument(app->db, argument_of(view), row, &subject.span_id, &app->notice))
        app_jump(app, VIEW_TIMELINE, subject);
}

/* Takes `argument`, which may be NULL. */
static void regroup(struct app *app, struct state *state, enum row_key grouping, char *argument)
{
    const struct state before = *state;
    state->grouping = grouping;
    state->argument = argument;
    if (app_reload(app, PLACE_RESET)) {
        free(before.argument);
    } else {
        free(argument);
        *state = before;
    }
}

static void accept_argument(struct app *app, struct view *view, const char *text)
{
    struct state *state = view->state;
    regroup(app, state, state->grouping, memory_format("%s", text));
}

static bool open_row(struct app *app, struct view *view)
{
    const struct subject subject = selected(app, view);
    const item_id id = list_selected(&view->list);
    const struct item *item = &view->list.items[id];
    if (id == 0 || item->first_child != 0)
        return false;
    if (argument_of(view) != NULL)
        open_value(app, view, item->row);
    else if (subject.function != NULL && calls_of(view) != NULL)
        open_name(app, view, subject.function, true);
    else if (subject.function != NULL)
        app_jump(app, VIEW_CODE, subject);
    else if (calls_of(view) != NULL && item->values == NULL)
        app_reload_with_spans(app);
    else if (subject.span_id != 0 || subject.detail != NULL)
        app_jump(app, VIEW_TIMELINE, subject);
    else
        open_name(app, view, subject.name, false);
    return true;
}

static bool act(struct app *app, struct view *view, int action)
{
    struct state *state = view->state;
    const enum row_key before = state->grouping;
    switch (action) {
    case ACTION_GROUP:
        regroup(app, state,
                state->argument != NULL ? before
                : before == BY_NAME     ? BY_DETAIL
                : before == BY_DETAIL   ? BY_FUNCTION
                                        : BY_NAME,
                NULL);
        return true;
    case ACTION_ARGUMENT:
        app_ask(app,
                (struct question){.label = "Rank by the argument: ", .accept = accept_argument});
        return true;
    case ACTION_TREE:
        app_jump(app, VIEW_PASSES, selected(app, view));
        return true;
    case ACTION_CALLERS:
        if (list_selected(&view->list) != 0)
            open_name(app, view, selected(app, view).function, true);
        return true;
    case ACTION_OPEN:
        return open_row(app, view);
    case ACTION_BACK:
        if (state->steps.count == 0)
            return false;
        return_to(app, view, state->steps.count - 1);
        return true;
    default:
        return false;
    }
}

static void describe(const struct app *app, const struct view *view, FILE *out)
{
    const struct subject subject = selected(app, view);
    if (subject.function != NULL && calls_of(view) == NULL) {
        const struct code_entry *row = view->list.items[list_selected(&view->list)].row;
        const struct code_location *place = row->frames.items;
        text_print(out, place->file != NULL ? place->file : "Its source is unknown.");
        if (place->file != NULL && place->line > 0)
            fprintf(out, ":%" PRId64, place->line);
    } else if (subject.name != NULL && subject.detail == NULL && argument_of(view) == NULL) {
        struct durations durations;
        struct error error;
        if (durations_load(app->db, subject.name, &durations, &error))
            print_durations(out, &durations);
        else
            text_print(out, error.message);
        durations_free(&durations);
    }
}

static size_t count_steps(const struct view *view)
{
    return ((const struct state *)view->state)->steps.count;
}

static const struct screen_keys screens[] = {
    {"By name", ranking_keys},
    {"By name and detail", detail_keys},
    {"By function", function_keys},
    {"A name's or a function's calls", calls_keys},
    {0},
};

const struct view_type top_view = {
    .title = "Top",
    .question = "which name, file or function cost most, and who called it?",
    .screens = screens,
    .state_size = sizeof(struct state),
    .release_state = release_state,
    .keys = ranking_keys,
    .load = load,
    .release = release,
    .draw = draw,
    .act = act,
    .count_steps = count_steps,
    .selected = selected,
    .select = select_row,
    .describe = describe,
};
