#include "tui/views/diff/flame.h"

#include <math.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "tui/views/diff/rows.h"

#define WIDTH FIGURE_TOTAL_DUR

static bool matches(const struct diff_flame *flame, uint32_t node)
{
    return node != 0 && matcher_finds(matcher_for(flame->search), flame->diff->rows[node].name);
}

static enum style style_of(const void *context, uint32_t node)
{
    const struct diff_flame *flame = context;
    const struct diff_row *row = &flame->diff->rows[node];
    if (matches(flame, node))
        return STYLE_BOX_MATCH;
    if (diff_is_noise(row))
        return STYLE_BOX_NEUTRAL;
    return style_for_change((double)row->change / fmax(1, fabs((double)row->old.median)));
}

void diff_flame_fill(struct diff_flame *flame, const struct diff *diff,
                     const struct pattern *search)
{
    struct call_node *nodes = memory_zeroed(diff->count, sizeof *nodes);
    *flame = (struct diff_flame){diff, search, .tree = {nodes, diff->count}};
    flame->graph = (struct flame_graph){
        .tree = &flame->tree, .figure = WIDTH, .style = style_of, .context = flame};
    /* A frame is as wide as its larger side, so that what vanished has a place too. */
    for (size_t i = diff->count; i-- > 0;) {
        const struct diff_row *row = &diff->rows[i];
        struct call_node *node = &nodes[i];
        const int64_t larger = MAX(row->old.median, row->new.median);
        const int64_t width = node->cost.figures[WIDTH] = MAX(node->cost.figures[WIDTH], larger);
        int64_t *above = &nodes[row->parent].cost.figures[WIDTH];
        *above = i > 0 ? figure_add(*above, width) : width;
        /* The change comes first, since it must show without colours and in a narrow frame. */
        node->name = row->presence == DIFF_IN_BOTH && diff_is_noise(row)
                         ? memory_format("%s", row->name)
                         : memory_format("%s %s", diff_growth(row).text, row->name);
        node->depth = row->depth;
        node->parent = row->parent;
        node->first_child = row->first_child;
        node->next_sibling = row->next_sibling;
    }
    flame_graph_select(&flame->graph, nodes[0].first_child);
}

void diff_flame_free(struct diff_flame *flame)
{
    flame_graph_free(&flame->graph);
    for (size_t i = 0; i < flame->tree.count; i++)
        free(flame->tree.nodes[i].name);
    free(flame->tree.nodes);
}

/* Matches come largest change first. With a step of 0 it goes to the first. */
static bool select_match(struct diff_flame *flame, int step)
{
    const struct diff *diff = flame->diff;
    const size_t count = diff->count - 1;
    size_t at = 0;
    while (step != 0 && at + 1 < count && diff->order[at] != flame->graph.selected)
        at++;
    at = step == 0 ? count - 1 : at;
    for (size_t tried = 0; tried < count; tried++) {
        at = (at + (step < 0 ? count - 1 : 1)) % count;
        if (matches(flame, diff->order[at])) {
            flame_graph_select(&flame->graph, diff->order[at]);
            return true;
        }
    }
    return false;
}

bool diff_flame_act(struct app *app, struct diff_flame *flame, int action)
{
    struct flame_graph *graph = &flame->graph;
    const uint32_t before = graph->selected;
    if (action <= ACTION_LAST) {
        flame_graph_move_down(graph, keymap_distance(action, app->page_height));
    } else if (action == ACTION_IN || action == ACTION_OUT) {
        flame_graph_move_right(graph, action == ACTION_IN ? 1 : -1);
    } else if (action == ACTION_OPEN || action == ACTION_CLICK) {
        if ((action == ACTION_OPEN ||
             flame_graph_click(graph, app->mouse.line, app->mouse.column)) &&
            graph->selected == before)
            flame_graph_zoom_in(graph);
    } else if (action == ACTION_COSTLIEST) {
        if (flame->diff->rows[before].first_child != 0)
            flame_graph_select(graph, flame->diff->rows[before].first_child);
    } else if (action == ACTION_SEARCH_CHANGED) {
        select_match(flame, 0);
    } else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH) {
        if (!select_match(flame, action == ACTION_NEXT_MATCH ? 1 : -1))
            error_set(&app->notice, "No frame matches: / starts a search.");
    } else {
        return (action == ACTION_BACK || action == ACTION_FOLD) && flame_graph_zoom_out(graph);
    }
    return true;
}
