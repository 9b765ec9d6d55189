/* A flame graph with its root at the top: layout, drawing, selection and zoom. */
#ifndef TUI_VIEWS_FLAME_GRAPH_H
#define TUI_VIEWS_FLAME_GRAPH_H

#include "analyzer/base/array.h"
#include "analyzer/query/functions/lazy_tree.h"
#include "tui/views/flame_box.h"

struct flame_frame {
    uint32_t node;
    int row, column, width;
    double left, right; /* before rounding */
};

/* Set the first fields and zero the rest. Frames follow the order of the tree's links. */
struct flame_graph {
    const struct call_tree *tree;
    enum figure figure; /* a frame's width; it includes the children */
    enum style (*style)(const void *context, uint32_t node);
    const void *context;
    struct lazy_tree *lazy; /* of which `tree` is a part; may be NULL */
    struct error *notice;   /* if that cannot be read */

    uint32_t selected; /* set it with flame_graph_select() */
    uint32_t zoomed;   /* the node that has the full width */
    int first_row;     /* those above it stay out of sight until the selection goes there */

    struct area area; /* as last drawn */
    int top_row;
    ARRAY(struct flame_frame) frames; /* by row, then column */
};

void flame_graph_free(struct flame_graph *graph);

/* Reads the children if need be, which moves the nodes. */
uint32_t flame_graph_first_child(const struct flame_graph *graph, uint32_t node);

/* Scrolls so that the selection is in sight. */
void flame_graph_draw(struct flame_graph *graph, struct area area);

/* Zooms out if the node lies outside the zoom. It gets a cell however small it is. */
void flame_graph_select(struct flame_graph *graph, uint32_t node);

/* Selects the frame at a place on the screen; false if there is none. */
bool flame_graph_click(struct flame_graph *graph, int line, int column);

/* Down leads to the widest child, and up to the parent. Both stop at the ends. */
void flame_graph_move_down(struct flame_graph *graph, int rows);
void flame_graph_move_right(struct flame_graph *graph, int frames);

void flame_graph_zoom_in(struct flame_graph *graph);

/* To the nearest ancestor that is wider. False if the whole is in sight already. */
bool flame_graph_zoom_out(struct flame_graph *graph);

/* Zooms to the deepest caller under which nearly all of `whole` lies, and puts it in the first row.
 */
void flame_graph_skip_shared(struct flame_graph *graph, int64_t whole);

/* A node's figure; 0 if it is unknown or negative. */
int64_t flame_graph_weight(const struct flame_graph *graph, uint32_t node);

#endif
