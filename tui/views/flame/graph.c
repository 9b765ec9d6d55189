#include "tui/views/flame/graph.h"

#include <math.h>

#include "analyzer/base/text/short_name.h"

/* Start-up code and stacks that were cut short keep a few samples from sharing anything. */
#define NEARLY_ALL 0.9

void flame_graph_free(struct flame_graph *graph)
{
    ARRAY_FREE(&graph->frames);
}

int64_t flame_graph_weight(const struct flame_graph *graph, uint32_t node)
{
    const int64_t figure = graph->tree->nodes[node].cost.figures[graph->figure];
    return figure > 0 ? figure : 0;
}

uint32_t flame_graph_first_child(const struct flame_graph *graph, uint32_t node)
{
    if (graph->lazy != NULL)
        lazy_tree_read(graph->lazy, node, graph->notice);
    return graph->tree->nodes[node].first_child;
}

static int row_of(const struct flame_graph *graph, uint32_t node)
{
    return node == 0 ? 0 : (int)graph->tree->nodes[node].depth + 1;
}

static uint32_t ancestor_in_row(const struct flame_graph *graph, uint32_t node, int row)
{
    while (row_of(graph, node) > row)
        node = graph->tree->nodes[node].parent;
    return node;
}

/* `wanted` gets a cell even if it rounds to none. Children that outweigh their parent, as those on
 * other tracks or under a maximum can, shrink to fit. */
static void lay_out_children(struct flame_graph *graph, struct flame_frame parent, uint32_t wanted)
{
    const uint32_t first = flame_graph_first_child(graph, parent.node);
    const struct call_node *nodes = graph->tree->nodes;
    double sum = 0;
    for (uint32_t at = first; at != 0; at = nodes[at].next_sibling)
        sum += (double)flame_graph_weight(graph, at);
    const double whole = fmax(1, fmax(sum, (double)flame_graph_weight(graph, parent.node)));
    const double scale = (parent.right - parent.left) / whole;
    const int last_column = parent.column + parent.width - 1;
    double left = parent.left;
    for (uint32_t at = first; at != 0; at = nodes[at].next_sibling) {
        const double right =
            fmin(parent.right, left + scale * (double)flame_graph_weight(graph, at));
        const int column = (int)lround(left);
        const int width = (int)lround(right) - column;
        if (width > 0 || at == wanted)
            ARRAY_PUSH(&graph->frames,
                       (struct flame_frame){at, parent.row + 1,
                                            column < last_column ? column : last_column,
                                            width > 0 ? width : 1, left, right});
        left = right;
    }
}

/* Breadth first, with the frames as the queue. */
static void lay_out(struct flame_graph *graph)
{
    const int zoomed_row = row_of(graph, graph->zoomed);
    const int selected_row = row_of(graph, graph->selected);
    graph->frames.count = 0;
    ARRAY_RESERVE(&graph->frames, (size_t)zoomed_row + 1);
    graph->frames.count = (size_t)zoomed_row + 1;
    uint32_t node = graph->zoomed;
    for (int row = zoomed_row; row >= 0; row--, node = graph->tree->nodes[node].parent)
        graph->frames.items[row] = (struct flame_frame){node, row, 0, COLS, 0, COLS};
    ARRAY(uint32_t) path = {0}; /* the selection, then its ancestors */
    for (node = graph->selected; node != 0; node = graph->tree->nodes[node].parent)
        ARRAY_PUSH(&path, node);
    ARRAY_PUSH(&path, 0);
    for (size_t i = (size_t)zoomed_row; i < graph->frames.count; i++) {
        const struct flame_frame frame = graph->frames.items[i];
        const size_t index = (size_t)(selected_row - frame.row - 1);
        lay_out_children(graph, frame, index < path.count ? path.items[index] : 0);
    }
    ARRAY_FREE(&path);
}

static size_t selected_frame(const struct flame_graph *graph)
{
    size_t index = graph->frames.count - 1;
    while (index > 0 && graph->frames.items[index].node != graph->selected)
        index--;
    return index;
}

static void scroll_to_selection(struct flame_graph *graph)
{
    const int row = row_of(graph, graph->selected);
    const int height = graph->area.height;
    const int margin = height / 4;
    const int last_top = ARRAY_LAST(&graph->frames)->row + 1 - height;
    int top = graph->top_row;
    top = top > row - margin ? row - margin : top;
    top = top < row + margin + 1 - height ? row + margin + 1 - height : top;
    top = top > last_top ? last_top : top;
    graph->first_row = row < graph->first_row ? row : graph->first_row;
    graph->top_row = top > graph->first_row ? top : graph->first_row;
}

static void draw_frame(const struct flame_graph *graph, const struct flame_frame *frame,
                       enum style style)
{
    const int line = frame->row - graph->top_row;
    const struct call_node *node = &graph->tree->nodes[frame->node];
    if (line < 0 || line >= graph->area.height)
        return;
    const int room = box_label_room(frame->width);
    char *shorter = node->is_function && room > 0 ? short_name(node->name, (size_t)room) : NULL;
    box_draw((struct pen){graph->area.top + line, frame->column, frame->column + frame->width},
             style,
             frame->node == 0  ? "all"
             : shorter != NULL ? shorter
                               : node->name);
    free(shorter);
}

void flame_graph_draw(struct flame_graph *graph, struct area area)
{
    graph->area = area;
    lay_out(graph);
    scroll_to_selection(graph);
    for (size_t i = 0; i < graph->frames.count; i++) {
        const struct flame_frame *frame = &graph->frames.items[i];
        draw_frame(graph, frame,
                   frame->node == 0 ? STYLE_BOX_NEUTRAL
                                    : graph->style(graph->context, frame->node));
    }
    draw_frame(graph, &graph->frames.items[selected_frame(graph)], STYLE_BOX_SELECTED);
}

void flame_graph_select(struct flame_graph *graph, uint32_t node)
{
    graph->selected = node;
    const int zoomed_row = row_of(graph, graph->zoomed);
    uint32_t above = ancestor_in_row(graph, node, zoomed_row);
    uint32_t common = ancestor_in_row(graph, graph->zoomed, row_of(graph, above));
    if (above == common)
        return;
    while (above != common) {
        above = graph->tree->nodes[above].parent;
        common = graph->tree->nodes[common].parent;
    }
    graph->zoomed = common;
}

bool flame_graph_click(struct flame_graph *graph, int line, int column)
{
    line -= graph->area.top;
    for (size_t i = 0; line >= 0 && line < graph->area.height && i < graph->frames.count; i++) {
        const struct flame_frame *frame = &graph->frames.items[i];
        if (frame->row == graph->top_row + line && column >= frame->column &&
            column < frame->column + frame->width) {
            graph->selected = frame->node;
            return true;
        }
    }
    return false;
}

static uint32_t widest_child(const struct flame_graph *graph, uint32_t node)
{
    const uint32_t first = flame_graph_first_child(graph, node);
    const struct call_node *nodes = graph->tree->nodes;
    uint32_t widest = 0;
    for (uint32_t at = first; at != 0; at = nodes[at].next_sibling)
        if (flame_graph_weight(graph, at) > (widest != 0 ? flame_graph_weight(graph, widest) : 0))
            widest = at;
    return widest;
}

void flame_graph_move_down(struct flame_graph *graph, int rows)
{
    for (; rows < 0 && graph->selected != 0; rows++)
        graph->selected = graph->tree->nodes[graph->selected].parent;
    const int row = row_of(graph, graph->selected);
    const int above_zoom = row_of(graph, graph->zoomed) - row;
    if (rows > 0 && above_zoom > 0) {
        const int steps = rows < above_zoom ? rows : above_zoom;
        graph->selected = ancestor_in_row(graph, graph->zoomed, row + steps);
        rows -= steps;
    }
    for (uint32_t child; rows > 0 && (child = widest_child(graph, graph->selected)) != 0; rows--)
        graph->selected = child;
}

void flame_graph_move_right(struct flame_graph *graph, int frames)
{
    lay_out(graph);
    const struct flame_frame *all = graph->frames.items;
    size_t at = selected_frame(graph);
    for (; frames > 0 && at + 1 < graph->frames.count && all[at + 1].row == all[at].row; frames--)
        at++;
    for (; frames < 0 && at > 0 && all[at - 1].row == all[at].row; frames++)
        at--;
    graph->selected = all[at].node;
}

void flame_graph_skip_shared(struct flame_graph *graph, int64_t whole)
{
    uint32_t shared = 0;
    for (uint32_t child; (child = widest_child(graph, shared)) != 0 &&
                         widest_child(graph, child) != 0 &&
                         (double)flame_graph_weight(graph, child) >= NEARLY_ALL * (double)whole;)
        shared = child;
    if (row_of(graph, shared) < 2)
        return;
    graph->selected = shared;
    graph->first_row = row_of(graph, shared);
    if (flame_graph_weight(graph, shared) < flame_graph_weight(graph, 0))
        graph->zoomed = shared;
}

void flame_graph_zoom_in(struct flame_graph *graph)
{
    graph->zoomed = graph->selected;
}

bool flame_graph_zoom_out(struct flame_graph *graph)
{
    const int first_row = graph->first_row;
    if (row_of(graph, graph->zoomed) <= first_row)
        graph->first_row = 0;
    if (graph->zoomed == 0)
        return first_row > 0;
    const int64_t weight = flame_graph_weight(graph, graph->zoomed);
    while (graph->zoomed != 0 && flame_graph_weight(graph, graph->zoomed) <= weight)
        graph->zoomed = graph->tree->nodes[graph->zoomed].parent;
    while (graph->zoomed != 0 &&
           flame_graph_weight(graph, graph->tree->nodes[graph->zoomed].parent) ==
               flame_graph_weight(graph, graph->zoomed))
        graph->zoomed = graph->tree->nodes[graph->zoomed].parent;
    return true;
}
