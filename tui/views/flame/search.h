/* The frames of a flame graph that a search finds, and what they weigh. */
#ifndef TUI_VIEWS_FLAME_SEARCH_H
#define TUI_VIEWS_FLAME_SEARCH_H

#include "tui/list/list.h"
#include "tui/views/flame/graph.h"

struct flame_mark {
    bool matches;
    int64_t matched_weight; /* of the matches in and under it, each part once */
};

/* Zero it for each graph, and update it before any other use. */
struct flame_search {
    struct pattern pattern;
    struct flame_mark *marks; /* by node; to be freed */
};

void flame_search_update(struct flame_search *search, const struct flame_graph *graph,
                         const struct pattern *pattern);

/* Within the zoom, where most of the matches' weight lies. */
void flame_search_select_widest(const struct flame_search *search, struct flame_graph *graph);

/* Depth first, going round. False if nothing matches. */
bool flame_search_select_next(const struct flame_search *search, struct flame_graph *graph,
                              bool forward);

#endif
