/* The flame graph of the passes, or of the functions. */
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/query/functions/function_tree.h"
#include "analyzer/query/rows.h"
#include "tui/frame.h"
#include "tui/stacks.h"
#include "tui/views/flame/search.h"

enum {
    ACTION_FUNCTIONS = ACTION_OWN,
    ACTION_WHOLE,
    ACTION_SEARCH_THIS,
};

/* The hashes of the names down to a frame, which mean the same in the next tree. */
typedef ARRAY(uLong) frame_path;

struct state {
    enum {
        SHOW_WHAT_SUITS,
        SHOW_PASSES,
        SHOW_FUNCTIONS
    } wish;
    frame_path selected, zoomed;
    bool has_place; /* a key has chosen one */
    int first_row;
};

struct flame {
    struct lazy_tree lazy;
    struct flame_graph graph;
    bool has_functions;
    struct flame_search search;
    char *advice;
};

static enum style style_of(const void *context, uint32_t node)
{
    const struct flame *flame = context;
    if (flame->search.pattern.text[0] != '\0')
        return flame_search_matches(&flame->search, &flame->graph, node) ? STYLE_BOX_MATCH
                                                                         : STYLE_BOX_NEUTRAL;
    return style_for_name(flame->lazy.tree.nodes[node].name);
}

static const struct measure *measure_for_functions(const struct app *app)
{
    return measures_within(&app->measures, MEASURES_OF_CODE, app->measure);
}

static bool load_tree(struct app *app, struct view *view, struct error *error)
{
    const struct state *state = view->state;
    struct flame *flame = view->data;
    const bool is_of_code = measure_for_functions(app) == app->measure;
    int64_t suits = 0; /* for a program without spans of its own */
    if (measures_have(&app->measures.of_code, app->measure) && state->wish == SHOW_WHAT_SUITS &&
        !rows_each(app->db, "SELECT NOT EXISTS (SELECT 1 FROM main.call_tree WHERE depth > 0)",
                   row_take_number, &suits, error))
        return false;
    flame->has_functions = suits || (is_of_code && state->wish == SHOW_FUNCTIONS);
    if (!flame->has_functions)
        return measure_is_sampled(app->measure)
                   ? stacks_load_under_passes(app, true, &flame->lazy, error)
                   : measure_load_tree(app, &flame->lazy.tree, error);
    struct digest *digest = stacks_digest(app, error);
    return digest != NULL && function_tree_open(digest, app->measure, &flame->lazy, error);
}

/* Without the recorder's. */
static int64_t programs_weight(const struct flame *flame)
{
    const struct call_node *nodes = flame->lazy.tree.nodes;
    int64_t weight = flame_graph_weight(&flame->graph, 0);
    for (uint32_t at = nodes[0].first_child; at != 0; at = nodes[at].next_sibling)
        if (strcmp(nodes[at].name, RECORDER_FUNCTION) == 0)
            weight -= flame_graph_weight(&flame->graph, at);
    return weight;
}

static uLong hash_of(const struct call_node *node)
{
    return crc32_z(0, (const Bytef *)node->name, strlen(node->name));
}

static void note_path(const struct call_tree *tree, uint32_t node, frame_path *path)
{
    for (path->count = 0; node != 0; node = tree->nodes[node].parent)
        ARRAY_PUSH(path, hash_of(&tree->nodes[node]));
}

/* 0 if the tree lacks it. Siblings may share a name, so all of those are followed. */
static uint32_t follow_path(const struct flame_graph *graph, const frame_path *path)
{
    ARRAY(uint32_t) reached = {0};
    ARRAY_PUSH(&reached, 0);
    size_t first = 0;
    for (size_t level = path->count; level-- > 0;)
        for (const size_t end = reached.count; first < end; first++)
            for (uint32_t at = flame_graph_first_child(graph, reached.items[first]); at != 0;
                 at = graph->tree->nodes[at].next_sibling)
                if (hash_of(&graph->tree->nodes[at]) == path->items[level])
                    ARRAY_PUSH(&reached, at);
    uint32_t node = 0;
    for (; first < reached.count; first++)
        node = MAX(node, reached.items[first]);
    ARRAY_FREE(&reached);
    return node;
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    const struct state *state = view->state;
    struct flame *flame = view->data = memory_zeroed(1, sizeof *flame);
    if (!load_tree(app, view, error))
        return false;
    flame->graph = (struct flame_graph){.tree = &flame->lazy.tree,
                                        .figure = measure_total_slot(app->measure),
                                        .style = style_of,
                                        .context = flame,
                                        .lazy = &flame->lazy,
                                        .notice = &app->notice};
    const uint32_t zoomed = follow_path(&flame->graph, &state->zoomed);
    const uint32_t selected = follow_path(&flame->graph, &state->selected);
    flame->graph.zoomed = flame_graph_weight(&flame->graph, zoomed) > 0 ? zoomed : 0;
    flame_graph_select(&flame->graph,
                       selected != 0 ? selected : flame->lazy.tree.nodes[0].first_child);
    flame->graph.first_row = state->first_row;
    if (flame->has_functions && !state->has_place)
        flame_graph_skip_shared(&flame->graph, programs_weight(flame));
    if (flame->has_functions &&
        (flame->lazy.tree.count == 1 ||
         (measure_is_sampled(app->measure) && flame_graph_weight(&flame->graph, 0) == 0)))
        view->advice = flame->advice =
            memory_format("%s\n\nb shows the passes.", stacks_advice(app, app->measure));
    else if (flame->lazy.tree.count == 1)
        view->advice = selection_is_set(&app->selection) ? "No span is selected." : NO_SPANS_ADVICE;
    else if (flame->lazy.tree.nodes[0].cost.figures[measure_total_slot(app->measure)] ==
             QUERY_UNKNOWN)
        view->advice = measure_advice(app->measure);
    return true;
}

static void release(void *data)
{
    struct flame *flame = data;
    flame_graph_free(&flame->graph);
    lazy_tree_free(&flame->lazy);
    free(flame->advice);
    flame_search_free(&flame->search);
    free(flame);
}

static void release_state(void *data)
{
    struct state *state = data;
    ARRAY_FREE(&state->selected);
    ARRAY_FREE(&state->zoomed);
}

static void print_share(FILE *out, const struct flame_graph *graph, int64_t part, uint32_t of)
{
    fprintf(out, "  %s of %s", readable_share(part, flame_graph_weight(graph, of)).text,
            of == 0 ? "all" : "the zoom");
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    struct flame *flame = view->data;
    flame_search_update(&flame->search, &flame->graph, &app->search);
    struct writing writing;
    FILE *out = writing_begin(&writing);
    if (app->search.text[0] != '\0') {
        const int64_t weight = flame_search_weight(&flame->search, &flame->graph, 0);
        const uint32_t zoomed = flame->graph.zoomed;
        fprintf(out, "matches: %s", readable_in(app->measure->unit, weight).text);
        print_share(out, &flame->graph, weight, 0);
        if (zoomed != 0)
            print_share(out, &flame->graph,
                        flame_search_weight(&flame->search, &flame->graph, zoomed), zoomed);
    } else if (flame->has_functions) {
        fputs("functions", out);
        const int hidden = MIN(flame->graph.first_row - 1,
                               (int)flame->lazy.tree.nodes[flame->graph.selected].depth);
        if (hidden > 0 && flame->graph.selected != 0)
            fprintf(out, ", under %d shared caller%s: k goes up", hidden, plural(hidden));
    } else {
        fputs(flame->lazy.tree.nodes[flame->lazy.tree.count - 1].is_function
                  ? "passes, then their functions"
                  : "passes",
              out);
    }
    char *heading = writing_end(&writing);
    if (rest->height > 1) {
        struct pen pen = pen_at_line(rest->top++);
        rest->height--;
        draw_text(&pen, STYLE_STRONG, heading);
    }
    free(heading);
    flame_graph_draw(&flame->graph, *rest);
}

static void switch_trees(struct app *app, struct view *view)
{
    struct state *state = view->state;
    const struct flame *flame = view->data;
    release_state(state);
    *state = (struct state){.wish = flame->has_functions ? SHOW_PASSES : SHOW_FUNCTIONS};
    if (!flame->has_functions)
        app_set_measure(app, measure_for_functions(app));
    app_reload(app, PLACE_RESET);
}

static bool act_on_graph(struct app *app, struct flame *flame, int action)
{
    struct flame_graph *graph = &flame->graph;
    const uint32_t before = graph->selected;
    flame_search_update(&flame->search, &flame->graph, &app->search);
    switch (action) {
    case ACTION_IN:
    case ACTION_OUT:
        flame_graph_move_right(graph, action == ACTION_IN ? 1 : -1);
        return true;
    case ACTION_CLICK:
        if (flame_graph_click(graph, app->mouse.line, app->mouse.column) &&
            graph->selected == before)
            flame_graph_zoom_in(graph);
        return true;
    case ACTION_OPEN:
    case ACTION_UNFOLD:
        flame_graph_zoom_in(graph);
        return true;
    case ACTION_BACK:
    case ACTION_FOLD:
        return flame_graph_zoom_out(graph);
    case ACTION_WHOLE:
        graph->zoomed = 0;
        graph->first_row = graph->top_row = 0;
        return true;
    case ACTION_SEARCH_THIS:
        snprintf(app->search.text, sizeof app->search.text, "%s",
                 flame->lazy.tree.nodes[before].name);
        return true;
    case ACTION_SEARCH_CHANGED:
        flame_search_select_widest(&flame->search, graph);
        return true;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        if (!flame_search_select_next(&flame->search, graph, action == ACTION_NEXT_MATCH))
            error_set(&app->notice,
                      app->search.text[0] ? "Nothing matches." : "/ starts a search.");
        return true;
    default:
        flame_graph_move_down(graph, keymap_distance(action, app->page_height));
        return action <= ACTION_LAST;
    }
}

static void remember_place(struct view *view)
{
    struct state *state = view->state;
    const struct flame *flame = view->data;
    state->has_place = true;
    state->first_row = flame->graph.first_row;
    note_path(&flame->lazy.tree, flame->graph.selected, &state->selected);
    note_path(&flame->lazy.tree, flame->graph.zoomed, &state->zoomed);
}

static bool act(struct app *app, struct view *view, int action)
{
    if (action == ACTION_FUNCTIONS) {
        switch_trees(app, view);
        return true;
    }
    const bool acted = view->advice == NULL && act_on_graph(app, view->data, action);
    if (acted)
        remember_place(view);
    return acted;
}

static struct subject selected(const struct app *app, const struct view *view)
{
    (void)app;
    const struct flame *flame = view->data;
    const struct call_node *node = &flame->lazy.tree.nodes[flame->graph.selected];
    if (flame->graph.selected == 0)
        return (struct subject){0};
    return node->is_function ? (struct subject){.function = node->name}
                             : (struct subject){.name = node->name, .path_id = node->id};
}

/* The very path if it is given, else the widest frame of that name. */
static void select_frame(struct app *app, struct view *view, const struct subject *subject)
{
    (void)app;
    struct flame *flame = view->data;
    const bool reaches_functions = flame->lazy.tree.nodes[flame->lazy.tree.count - 1].is_function;
    const char *name = flame->has_functions || (reaches_functions && subject->function != NULL)
                           ? subject->function
                           : subject->name;
    const uint32_t row = name != NULL ? lazy_tree_find_heaviest(&flame->lazy, name) : 0;
    for (uint32_t way = 0; (way = lazy_tree_find_way(&flame->lazy, row, way)) != 0;)
        flame_graph_first_child(&flame->graph, way);
    uint32_t best = 0;
    for (uint32_t i = 1; i < flame->lazy.tree.count; i++) {
        if (name == subject->name && flame->lazy.tree.nodes[i].id == subject->path_id) {
            best = i;
            break;
        }
        if (name != NULL && strcmp(flame->lazy.tree.nodes[i].name, name) == 0 &&
            (best == 0 ||
             flame_graph_weight(&flame->graph, i) > flame_graph_weight(&flame->graph, best)))
            best = i;
    }
    if (best != 0) {
        flame_graph_select(&flame->graph, best);
        remember_place(view);
    }
}

static void print_figures(FILE *out, const struct app *app, const struct flame_graph *graph)
{
    const int64_t *figures = graph->tree->nodes[graph->selected].cost.figures;
    const int64_t weight = flame_graph_weight(graph, graph->selected);
    fputs(readable_in(app->measure->unit, figures[measure_total_slot(app->measure)]).text, out);
    print_share(out, graph, weight, 0);
    if (graph->zoomed != 0 && weight <= flame_graph_weight(graph, graph->zoomed))
        print_share(out, graph, weight, graph->zoomed);
    if (graph->selected != 0 && figures[measure_self_slot(app->measure)] != QUERY_UNKNOWN)
        fprintf(out, "  self %s",
                readable_in(app->measure->unit, figures[measure_self_slot(app->measure)]).text);
    if (graph->selected != 0 && figures[FIGURE_CALLS] != QUERY_UNKNOWN)
        fprintf(out, "  %s call%s", readable_count(figures[FIGURE_CALLS]).text,
                plural(figures[FIGURE_CALLS]));
}

/* The name comes last, since it may be too long for the screen. */
static void status(const struct app *app, const struct view *view, FILE *out)
{
    const struct flame *flame = view->data;
    print_figures(out, app, &flame->graph);
    fprintf(out, "  %s", flame->lazy.tree.nodes[flame->graph.selected].name);
}

static void describe(const struct app *app, const struct view *view, FILE *out)
{
    const struct flame *flame = view->data;
    const struct call_node *nodes = flame->lazy.tree.nodes;
    text_print(out, flame->graph.selected != 0 ? nodes[flame->graph.selected].name : "all");
    fputc('\n', out);
    print_figures(out, app, &flame->graph);
    for (uint32_t at = nodes[flame->graph.selected].parent; at != 0; at = nodes[at].parent) {
        fputs("\n  in ", out);
        text_print(out, nodes[at].name);
    }
}

static const struct binding keys[] = {
    {ACTION_DOWN, .help = "the widest child"},
    {ACTION_UP, .help = "the parent"},
    {ACTION_OUT, .help = "the frame to the left"},
    {ACTION_IN, .help = "the frame to the right"},
    {ACTION_PAGE_DOWN, .help = "a page down"},
    {ACTION_PAGE_UP, .help = "a page up"},
    {ACTION_FIRST, .help = "the root"},
    {ACTION_LAST, .help = "the end of the widest path"},
    {ACTION_OPEN, .help = "zoom to the frame, as a second click does", .label = "zoom"},
    {ACTION_UNFOLD, .help = "zoom to the frame"},
    {ACTION_FOLD, .help = "zoom out, as Esc does", .label = "out"},
    {ACTION_WHOLE, {'a'}, .help = "zoom out to all"},
    {ACTION_FUNCTIONS, {'b'}, .help = "passes, or functions alone", .label = "passes/functions"},
    {ACTION_SEARCH, .help = "highlight frames as you type, with their share", .label = "search"},
    {ACTION_SEARCH_THIS, {'*'}, .help = "search for this frame's name"},
    {ACTION_NEXT_MATCH, .help = "next match"},
    {ACTION_PREVIOUS_MATCH, .help = "previous match"},
    {0},
};

const struct view_type flame_view = {
    .title = "Flame",
    .question = "what does the whole tree look like?",
    .state_size = sizeof(struct state),
    .release_state = release_state,
    .keys = keys,
    .load = load,
    .release = release,
    .draw = draw,
    .act = act,
    .selected = selected,
    .select = select_frame,
    .status = status,
    .describe = describe,
};
