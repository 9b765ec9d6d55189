/* One function: its source or its machine code with what each line cost, and its callers. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/functions/neighbours.h"
#include "tui/list/tree.h"
#include "tui/stacks.h"
#include "tui/views/chart.h"
#include "tui/views/code/rows.h"
#include "tui/views/memory/rows.h"

enum mode {
    MODE_SOURCE,
    MODE_MACHINE,
    MODE_CALLS,
};

struct step {
    char *function; /* NULL for the one that costs most */
    int64_t line;
    enum mode mode;
};

struct state {
    struct step now;
    ARRAY(struct step) before; /* for Esc */
    struct resolver *resolver;
};

struct code {
    struct function_code function;
    struct code_rows rows;
    enum mode shown;
    char *advice;
};

enum {
    ACTION_MACHINE = ACTION_OWN,
    ACTION_CALLS,
    ACTION_EDIT,
    ACTION_NEXT_LINE,
    ACTION_PREVIOUS_LINE,

    NARROWEST_WITH_SHARES = 110,
};

static const struct binding keys[] = {
    {ACTION_EDIT, {'e'}, .help = "open the line in $VISUAL or $EDITOR", .label = "edit"},
    {ACTION_MACHINE, {'d'}, .help = "show the machine code, or the source", .label = "disasm"},
    {ACTION_CALLS, {'c'}, .help = "list its callers and callees", .label = "callers"},
    {ACTION_NEXT_LINE, {']'}, .help = "next line with a cost", .label = "next"},
    {ACTION_PREVIOUS_LINE, {'['}, .help = "previous line with a cost"},
    {ACTION_OPEN, .help = "go to a caller or a callee"},
    {ACTION_SORT_NEXT, .help = "put the costliest lines first, or all in order"},
    {0},
};

static bool load_calls(struct app *app, struct code *code, struct error *error)
{
    code->shown = MODE_CALLS;
    struct digest *digest = stacks_digest(app, error);
    struct neighbours neighbours = {0};
    const bool loaded = digest != NULL &&
                        function_neighbours(digest, code->function.measure, code->function.function,
                                            OUTERMOST_ONLY, &neighbours, error);
    if (loaded)
        code_rows_of_calls(&code->rows, &code->function, &neighbours);
    neighbours_free(&neighbours);
    return loaded;
}

/* Source and machine code stand in for each other, and callers for both; the warning says why. */
static bool load_rows(struct app *app, struct state *state, struct code *code, struct error *error)
{
    struct code_rows *rows = &code->rows;
    const struct function_code *function = &code->function;
    code->shown = state->now.mode;
    if (code->shown == MODE_CALLS)
        return load_calls(app, code, error);
    if (state->resolver == NULL)
        state->resolver = resolver_new(inputs_symbol_options);
    if (code->shown == MODE_SOURCE && code_rows_of_source(rows, function, state->now.line))
        return true;
    rows->rows.count = 0;
    code->shown = MODE_MACHINE;
    if (code_rows_of_machine(rows, function, state->resolver, app->db))
        return true;
    if (function->file == NULL)
        return load_calls(app, code, error);
    const struct error cause = rows->warning;
    code->shown = MODE_SOURCE;
    if (code_rows_of_source(rows, function, state->now.line))
        rows->warning = cause;
    return true;
}

static void fill_list(struct list *list, const struct code *code)
{
    const struct measure *measure = code->function.measure;
    const enum figure figure = measure_figure(measure);
    const struct code_row *rows = code->rows.rows.items;
    list_create(list, code->rows.rows.count + 1);
    item_id start = 0;
    for (item_id id = 1; id < list->item_count; id++) {
        const struct code_row *row = &rows[id - 1];
        list->items[id] = (struct item){.name = row->text,
                                        .values = row->costs ? row->figures : NULL,
                                        .row = row,
                                        .style = row->style};
        if (row->costs &&
            (start == 0 || row->is_start ||
             (!rows[start - 1].is_start && row->figures[figure] > rows[start - 1].figures[figure])))
            start = id;
    }
    list_add_column(list, column_of_measure(measure, 0));
    list_add_column(list, column_of_measure(measure_companion(measure), 0));
    list->name_heading = code->rows.heading;
    list->bar_style = measure_bar_style(measure);
    list_sort(list, (struct sort_order){.column = SORT_AS_GIVEN});
    list_select(list, start);
    list->top = list->item_count; /* out of sight, so that the first drawing centres the cursor */
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    struct state *state = view->state;
    struct code *code = view->data = memory_zeroed(1, sizeof *code);
    view->scope = MEASURES_OF_CODE;
    const struct measure *measure = measures_within(&app->measures, view->scope, app->measure);
    if ((stacks_tell_call_sites(measure) && !app_need_stacks(app, error)) ||
        !function_code_load(app->db, measure, state->now.function, state->now.line, &code->function,
                            error))
        return false;
    if (code->function.function == NULL ||
        (state->now.function == NULL && measure_is_sampled(measure) &&
         code->function.whole[measure_figure(measure)] <= 0)) {
        view->advice = code->advice =
            memory_format("%s\n\nBuild with -g to see the lines too.", stacks_advice(app, measure));
        return true;
    }
    if (!load_rows(app, state, code, error))
        return false;
    fill_list(&view->list, code);
    return true;
}

static void release(void *data)
{
    struct code *code = data;
    function_code_free(&code->function);
    code_rows_free(&code->rows);
    free(code->advice);
    free(code);
}

static void forget_steps(struct state *state, size_t kept)
{
    while (state->before.count > kept)
        free(state->before.items[--state->before.count].function);
}

static void release_state(void *data)
{
    struct state *state = data;
    forget_steps(state, 0);
    ARRAY_FREE(&state->before);
    free(state->now.function);
    if (state->resolver != NULL)
        resolver_free(state->resolver);
}

/* To be freed. */
static char *summary_of(const struct function_code *code)
{
    const struct measure *measure = code->measure;
    const int64_t *whole = code->whole;
    const char *about = code->estimated ? "about " : "";
    if (measure_is_rolled_up(measure))
        return memory_format("%s%s in %s allocation%s with callees, %s itself; %s at peak", about,
                             readable_size(whole[FIGURE_ALLOC_BYTES]).text,
                             readable_count(whole[FIGURE_ALLOC_COUNT]).text,
                             plural(whole[FIGURE_ALLOC_COUNT]),
                             readable_size(whole[FIGURE_SELF_ALLOC_BYTES]).text,
                             readable_size(whole[FIGURE_PEAK_BYTES]).text);
    const bool has_self = measure_includes_callees(measure);
    const struct measure *companion = measure_companion(measure);
    const int64_t beside = whole[measure_figure(companion)];
    char *also =
        measure_is_sampled(measure) && beside > 0
            ? memory_format("; %s: %s", companion->name, readable_in(companion->unit, beside).text)
            : NULL;
    char *summary = memory_format(
        "%s: %s%s with callees%s%s%s%s", measure->name, about,
        readable_in(measure->unit, whole[measure_figure(measure)]).text, has_self ? ", " : "",
        has_self ? readable_in(measure->unit, whole[measure_figure(measure_self(measure))]).text
                 : "",
        has_self ? " itself" : "", also != NULL ? also : "");
    free(also);
    return summary;
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    (void)app;
    const struct code *code = view->data;
    const int64_t *whole = code->function.whole;
    struct pen pen = take_line(rest);
    draw_text(&pen, STYLE_ACCENT, code->function.function);
    if (((const struct state *)view->state)->now.function == NULL)
        draw_text(&pen, STYLE_PLAIN,
                  measure_is_rolled_up(code->function.measure) ? " allocates most" : " costs most");
    char *figures = summary_of(&code->function);
    pen = take_line(rest);
    draw_text(&pen, STYLE_PLAIN, figures);
    free(figures);
    if (code->rows.warning.message[0] != '\0') {
        pen = take_line(rest);
        draw_text(&pen, STYLE_WARNING, code->rows.warning.message);
    }
    /* On a narrow screen the code needs the room of the bars. */
    for (struct column *column = view->list.columns;
         column < view->list.columns + view->list.column_count; column++)
        column->whole = COLS >= NARROWEST_WITH_SHARES ? whole[column->slot] : 0;
}

static const struct code_row *selected_row(const struct view *view)
{
    static const struct code_row none;
    const item_id id = list_selected(&view->list);
    return id != 0 ? view->list.items[id].row : &none;
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    return (struct subject){.function = ((const struct code *)view->data)->function.function};
}

static void go_to(struct app *app, struct state *state, const char *function, int64_t line,
                  enum mode mode)
{
    const struct step old = state->now;
    state->now = (struct step){function != NULL ? memory_format("%s", function) : NULL, line, mode};
    if (app_reload(app, PLACE_RESET)) {
        ARRAY_PUSH(&state->before, old);
    } else {
        free(state->now.function);
        state->now = old;
    }
}

static bool go_back(struct app *app, struct state *state)
{
    if (state->before.count == 0)
        return false;
    const struct step old = state->now;
    state->now = *ARRAY_LAST(&state->before);
    if (app_reload(app, PLACE_RESET)) {
        state->before.count--;
        free(old.function);
    } else {
        state->now = old;
    }
    return true;
}

static bool is_same_screen(const struct step *a, const struct step *b)
{
    return a->mode == b->mode &&
           (a->function == NULL || b->function == NULL ? a->function == b->function
                                                       : strcmp(a->function, b->function) == 0);
}

/* Going there and back leaves no steps for Esc to repeat. */
static void change_mode(struct app *app, struct state *state, int64_t line, enum mode mode)
{
    const size_t count = state->before.count;
    go_to(app, state, state->now.function, line, mode);
    if (count > 0 && state->before.count > count &&
        is_same_screen(&state->now, &state->before.items[count - 1]))
        forget_steps(state, count - 1);
}

static void select_function(struct app *app, struct view *view, const struct subject *subject)
{
    struct state *state = view->state;
    const char *shown = selected(app, view).function;
    if (subject->function == NULL || shown == NULL ||
        (subject->line == 0 && strcmp(subject->function, shown) == 0))
        return;
    go_to(app, state, subject->function, subject->line,
          state->now.mode == MODE_MACHINE ? MODE_MACHINE : MODE_SOURCE);
    forget_steps(state, 0);
}

static void edit(struct app *app, const struct code_row *row)
{
    if (row->file == NULL)
        error_set(&app->notice, "This row has no source line.");
    else if (access(row->file, R_OK) != 0)
        error_set(&app->notice, "Cannot read %s", row->file);
    else
        app_edit_file(app, row->file, row->line);
}

static void step_to_cost(struct list *list, bool forward)
{
    for (size_t i = 1; i <= list->row_count; i++) {
        const size_t row = (list->cursor + (forward ? i : list->row_count - i)) % list->row_count;
        if (list->items[list->rows[row]].values != NULL) {
            list->cursor = row;
            return;
        }
    }
}

static bool act(struct app *app, struct view *view, int action)
{
    struct state *state = view->state;
    struct list *list = &view->list;
    const struct code_row *row = selected_row(view);
    const enum mode shown = ((const struct code *)view->data)->shown;
    const enum mode wanted = action == ACTION_CALLS ? MODE_CALLS : MODE_MACHINE;
    if (view->advice != NULL)
        return false;
    switch (action) {
    case ACTION_MACHINE:
    case ACTION_CALLS:
        change_mode(app, state, shown == MODE_CALLS ? state->now.line : row->line,
                    shown == wanted ? MODE_SOURCE : wanted);
        return true;
    case ACTION_OPEN:
        if (row->function != NULL)
            go_to(app, state, row->function, 0, MODE_SOURCE);
        return true;
    case ACTION_BACK:
        return go_back(app, state);
    case ACTION_EDIT:
        edit(app, row);
        return true;
    case ACTION_NEXT_LINE:
    case ACTION_PREVIOUS_LINE:
        step_to_cost(list, action == ACTION_NEXT_LINE);
        return true;
    case ACTION_SORT_NEXT:
    case ACTION_SORT_PREVIOUS:
        list_sort(list, (struct sort_order){
                            .column = list->order.column == SORT_AS_GIVEN ? 0 : SORT_AS_GIVEN});
        return true;
    default:
        return false;
    }
}

static void status(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct code_row *row = selected_row(view);
    const struct code *code = view->data;
    if (row->file != NULL)
        fprintf(out, row->line > 0 ? "%s:%" PRId64 : "%s", row->file, row->line);
    else if (row->function == NULL && code->function.module != NULL)
        fputs(code->function.module, out);
}

static void describe(const struct app *app, const struct view *view, FILE *out)
{
    const struct code_row *row = selected_row(view);
    if (row->costs && ((const struct code *)view->data)->function.measure->weights->has_heaps &&
        row->figures[FIGURE_SELF_ALLOC_BYTES] != QUERY_UNKNOWN)
        fprintf(out, "%s B asked for here; with callees, %s B live at the peak and %s B leaked\n",
                readable_exact(row->figures[FIGURE_SELF_ALLOC_BYTES]).text,
                readable_exact(row->figures[FIGURE_PEAK_BYTES]).text,
                readable_exact(row->figures[FIGURE_LEAKED_BYTES]).text);
    struct writing writing;
    status(app, view, writing_begin(&writing));
    char *place = writing_end(&writing);
    text_print(out, place);
    free(place);
}

static size_t count_steps(const struct view *view)
{
    return ((const struct state *)view->state)->before.count;
}

const struct view_type code_view = {
    .title = "Code",
    .question = "which lines of a function cost most?",
    .state_size = sizeof(struct state),
    .release_state = release_state,
    .keys = keys,
    .load = load,
    .release = release,
    .draw = draw,
    .act = act,
    .count_steps = count_steps,
    .selected = selected,
    .select = select_function,
    .status = status,
    .describe = describe,
};
