/* What changed since --base OLD: a tree, a ranking or a flame graph. */
#include <string.h>

#include "analyzer/base/memory.h"
#include "tui/frame.h"
#include "tui/terminal/busy.h"
#include "tui/views/diff/rows.h"
#include "tui/views/diff/screen.h"

enum {
    ACTION_SHAPE = ACTION_OWN,
    ACTION_RANK_BY,
    ACTION_SELF,
};

#define SHAPE_KEY(next)                                                                          \
    {                                                                                            \
        ACTION_SHAPE, {'v'}, .help = "the tree, the ranking or the flame graph", .label = (next) \
    }
#define RANK_KEY(text)                                                               \
    {                                                                                \
        ACTION_RANK_BY, {'b'}, .help = "rank by name, name and detail, or function", \
                               .label = (text)                                       \
    }
#define SELF_KEY                                                                                \
    {                                                                                           \
        ACTION_SELF, {'o'}, .help = "compare totals, or only self costs", .label = "total/self" \
    }
#define LARGEST_KEY                                             \
    {                                                           \
        ACTION_COSTLIEST, .help = "the child that changed most" \
    }

static const struct binding tree_keys[] = {
    SHAPE_KEY("ranking"), RANK_KEY(NULL), SELF_KEY, LARGEST_KEY, {0}};
static const struct binding ranking_keys[] = {
    SHAPE_KEY("flame"),
    RANK_KEY("by"),
    SELF_KEY,
    {ACTION_OPEN, .help = "the new side's calls in Top, or the function's code"},
    {0}};
static const struct binding flame_keys[] = {
    SHAPE_KEY("tree"),
    RANK_KEY(NULL),
    {ACTION_OPEN, .help = "zoom to the frame", .label = "zoom"},
    {ACTION_FOLD, .help = "zoom out"},
    {ACTION_UP, .help = "up to the parent"},
    {ACTION_DOWN, .help = "down to the widest child"},
    LARGEST_KEY,
    {ACTION_OUT, .help = "one frame left"},
    {ACTION_IN, .help = "one frame right"},
    {ACTION_FIRST, .help = "up to the root"},
    {ACTION_LAST, .help = "down the widest path"},
    {ACTION_SEARCH, .help = "highlight frames as you type", .label = "search"},
    {ACTION_NEXT_MATCH, .help = "the match with the next smaller change"},
    {ACTION_PREVIOUS_MATCH, .help = "the match with the next larger change"},
    {0}};

/* As `passtrace diff --on` spells it; to be freed. */
static char *measure_word(const struct measure *measure)
{
    return memory_format("%s%s", measure->origin == FROM_COUNTERS ? COUNTER_PREFIX : "",
                         measure->name);
}

static bool compare(struct app *app, struct diff_state *state, const struct diff_request *request,
                    struct diff *diff, struct error *error)
{
    char *base[] = {memory_format("%s", app->base_name), NULL};
    struct diff_side old;
    struct diff_side new;
    if (app->follower != NULL)
        diff_runs_close(&state->new);
    /* A marked range means nothing in another recording. */
    struct selection selection = app->selection;
    if (app->is_marked_by_key)
        selection.of[SELECT_SINCE] = selection.of[SELECT_UNTIL] = NULL;
    const bool compared = diff_runs_open(&state->old, (struct operands){base, 1}, &app->base,
                                         &selection, selection_is_set(&selection), &old, error) &&
                          diff_runs_open(&state->new, app->inputs, &app->db, &selection,
                                         app->is_marked_by_key, &new, error) &&
                          diff_load(old, new, request, diff, error);
    free(base[0]);
    const char *const caveats[] = {state->old.caveat, state->new.caveat};
    for (size_t i = 0; i < COUNT_OF(caveats); i++) {
        if (caveats[i] != NULL)
            intern(&diff->warnings, caveats[i], strlen(caveats[i]));
    }
    return compared;
}

static void fill_flame(const struct app *app, const struct diff_state *state,
                       struct diff_screen *shown)
{
    struct flame_graph *graph = &shown->flame.graph;
    diff_flame_fill(&shown->flame, &shown->diff, &app->search);
    shown->places = memory_zeroed(shown->diff.count, sizeof *shown->places);
    uint32_t selected = graph->selected;
    for (uint32_t i = 1; i < shown->diff.count; i++) {
        const struct diff_row *row = &shown->diff.rows[i];
        shown->places[i] =
            crc32_z(shown->places[row->parent], (const Bytef *)row->name, strlen(row->name) + 1);
        if (shown->places[i] == state->selected)
            selected = i;
        if (shown->places[i] == state->zoomed && flame_graph_weight(graph, i) > 0)
            graph->zoomed = i;
    }
    flame_graph_select(graph, selected);
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    static const struct binding *const keys[] = {tree_keys, ranking_keys, flame_keys};
    struct diff_state *state = view->state;
    const struct diff_mode mode = state->mode;
    struct diff_screen *shown = view->data = memory_zeroed(1, sizeof *shown);
    const enum row_key by = mode.shape == SHAPE_RANKING ? mode.ranked_by : BY_PATH;
    const bool self =
        mode.self && mode.shape != SHAPE_FLAME && measure_includes_callees(app->measure);
    view->keys = keys[mode.shape];
    view->measure_title = shown->title =
        memory_format("%s%s", self ? "self " : "", measure_title(app->measure));

    char *measure = measure_word(self ? measure_self(app->measure) : app->measure);
    struct error cause;
    const bool compared = compare(app, state, &(struct diff_request){.by = by, .measure = measure},
                                  &shown->diff, &cause);
    free(measure);
    if (!compared && busy_was_cancelled())
        return error_set(error, "%s", cause.message);
    if (by == BY_FUNCTION && !measure_has_key(app->measure, by)) {
        view->advice = "Functions do not have this measure.\n\n"
                       "m goes on to the next measure, and b ranks by name.";
    } else if (!compared) {
        view->advice = shown->advice = memory_format(
            "Nothing to compare: %s.\n\nm goes on to the next measure.", cause.message);
    } else if (shown->diff.count == 1) {
        view->advice =
            by == BY_DETAIL ? "No span on either side has a detail. b goes on." : NO_SPANS_ADVICE;
    } else if (mode.shape == SHAPE_FLAME) {
        fill_flame(app, state, shown);
    } else {
        shown->values = diff_fill_list(&view->list, &shown->diff, by == BY_PATH);
        view->list.name_heading = by == BY_PATH ? "pass" : row_key_heading(by);
    }
    return true;
}

static void release(void *data)
{
    struct diff_screen *shown = data;
    diff_flame_free(&shown->flame);
    diff_free(&shown->diff);
    free(shown->values);
    free(shown->places);
    free(shown->title);
    free(shown->advice);
    free(shown);
}

static void release_state(void *state)
{
    diff_runs_close(&((struct diff_state *)state)->old);
    diff_runs_close(&((struct diff_state *)state)->new);
}

static bool ranks_functions(const struct view *view)
{
    const struct diff_mode *mode = &((const struct diff_state *)view->state)->mode;
    return mode->shape == SHAPE_RANKING && mode->ranked_by == BY_FUNCTION;
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct diff *diff = &((const struct diff_screen *)view->data)->diff;
    const struct diff_row *row = diff_selected_row(view);
    if (row == diff->rows)
        return (struct subject){0};
    if (ranks_functions(view))
        return (struct subject){.function = row->name};
    /* The other views add the runs up, and number their paths differently. */
    const bool has_path = diff->new_runs == 1 && row->path_id != QUERY_UNKNOWN;
    return (struct subject){row->name, row->detail, .path_id = has_path ? row->path_id : 0};
}

static void remember_place(struct view *view)
{
    struct diff_state *state = view->state;
    const struct diff_screen *shown = view->data;
    state->selected = shown->places[shown->flame.graph.selected];
    state->zoomed = shown->places[shown->flame.graph.zoomed];
}

/* The very path if it is given, else the row of that name that changed most. */
static void select_row(struct app *app, struct view *view, const struct subject *subject)
{
    (void)app;
    struct diff_screen *shown = view->data;
    const struct diff *diff = &shown->diff;
    const char *name = ranks_functions(view) ? subject->function : subject->name;
    uint32_t best = 0;
    for (size_t i = 0; view->advice == NULL && name != NULL && i + 1 < diff->count; i++) {
        const struct diff_row *row = &diff->rows[diff->order[i]];
        const bool is_exact = (diff->new_runs == 1 && row->path_id == subject->path_id) ||
                              (row->detail != NULL && subject->detail != NULL &&
                               strcmp(row->detail, subject->detail) == 0);
        if ((best == 0 || is_exact) && strcmp(row->name, name) == 0)
            best = diff->order[i];
    }
    if (best != 0 && shown->flame.diff != NULL) {
        flame_graph_select(&shown->flame.graph, best);
        remember_place(view);
    } else if (best != 0) {
        list_reveal(&view->list, best);
    }
}

static struct diff_mode next_mode(struct diff_mode mode, int action)
{
    if (action == ACTION_SELF) {
        mode.self = !mode.self;
    } else if (action == ACTION_SHAPE) {
        mode.shape = (mode.shape + 1) % SHAPE_COUNT;
    } else if (mode.shape != SHAPE_RANKING) {
        mode.shape = SHAPE_RANKING;
    } else {
        mode.ranked_by = mode.ranked_by == BY_NAME     ? BY_DETAIL
                         : mode.ranked_by == BY_DETAIL ? BY_FUNCTION
                                                       : BY_NAME;
        /* By totals, main() would lead the functions. */
        if (mode.ranked_by != BY_DETAIL)
            mode.self = mode.ranked_by == BY_FUNCTION;
    }
    return mode;
}

static void change_mode(struct app *app, struct view *view, int action)
{
    struct diff_state *state = view->state;
    if (action == ACTION_SELF && !measure_includes_callees(app->measure)) {
        error_set(&app->notice, "This measure has no self form.");
        return;
    }
    const struct diff_mode before = state->mode;
    const bool has_moved = view->advice == NULL &&
                           (before.shape == SHAPE_FLAME ? state->selected : view->list.cursor) != 0;
    struct subject place = has_moved ? selected(app, view) : (struct subject){0};
    char *name = place.name != NULL ? memory_format("%s", place.name) : NULL;
    state->mode = next_mode(before, action);
    state->selected = state->zoomed = 0;
    if (action == ACTION_RANK_BY && ranks_functions(view))
        app_set_measure(app, measures_within(&app->measures, MEASURES_OF_CODE, app->measure));
    if (!app_reload(app, action == ACTION_SELF ? PLACE_KEPT : PLACE_RESET))
        state->mode = before;
    else if (action != ACTION_SELF)
        select_row(app, view, &(struct subject){.name = name, .path_id = place.path_id});
    free(name);
}

static void open_row(struct app *app, const struct view *view)
{
    struct subject subject = selected(app, view);
    subject.wants_calls = true;
    if (diff_selected_row(view)->presence == DIFF_GONE)
        error_set(&app->notice, "It is only on the old side.");
    else if (subject.name != NULL || subject.function != NULL)
        app_jump(app, subject.function != NULL ? VIEW_CODE : VIEW_TOP, subject);
}

static bool act(struct app *app, struct view *view, int action)
{
    struct diff_screen *shown = view->data;
    if (action >= ACTION_OWN)
        change_mode(app, view, action);
    else if (shown->flame.diff != NULL && diff_flame_act(app, &shown->flame, action))
        remember_place(view);
    else if (action == ACTION_OPEN && !view->list.is_tree)
        open_row(app, view);
    else
        return false;
    return true;
}

static bool offer(const struct app *app)
{
    return app->base != NULL;
}

static const struct screen_keys screens[] = {
    {"The tree", tree_keys},
    {"The ranking", ranking_keys},
    {"The flame graph", flame_keys},
    {0},
};

const struct view_type diff_view = {
    .title = "Diff",
    .question = "what changed since --base OLD?",
    .screens = screens,
    .state_size = sizeof(struct diff_state),
    .release_state = release_state,
    .offer = offer,
    .load = load,
    .release = release,
    .ignores_marks = true,
    .draw = diff_draw,
    .act = act,
    .selected = selected,
    .select = select_row,
    .status = diff_status,
    .describe = diff_describe,
    .save = diff_save,
};
