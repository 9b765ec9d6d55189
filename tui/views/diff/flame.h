/* A comparison by path as a flame graph, coloured by change. Node N is row N. */
#ifndef TUI_VIEWS_DIFF_FLAME_H
#define TUI_VIEWS_DIFF_FLAME_H

#include "analyzer/diff/diff.h"
#include "tui/app.h"
#include "tui/views/flame/graph.h"

struct diff_flame {
    const struct diff *diff;
    const struct pattern *search;
    struct call_tree tree;
    struct flame_graph graph;
};

/* It must not move afterwards. A zeroed one may be freed. */
void diff_flame_fill(struct diff_flame *flame, const struct diff *diff,
                     const struct pattern *search);
void diff_flame_free(struct diff_flame *flame);

bool diff_flame_act(struct app *app, struct diff_flame *flame, int action);

#endif
