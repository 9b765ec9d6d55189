/* The frames of a flame graph that a search finds, and what they weigh. */
#ifndef TUI_VIEWS_FLAME_SEARCH_H
#define TUI_VIEWS_FLAME_SEARCH_H

#include "tui/list/lazy.h"
#include "tui/views/flame/graph.h"

/* Zero it for each graph, and update it before any other use. */
struct flame_search {
    struct pattern pattern;
    struct found_rows unread;
    ARRAY(int64_t) weights; /* by node, as flame_search_weight(); for those that were read then */
};

void flame_search_update(struct flame_search *search, const struct flame_graph *graph,
                         const struct pattern *pattern);
void flame_search_free(struct flame_search *search);

bool flame_search_matches(const struct flame_search *search, const struct flame_graph *graph,
                          uint32_t node);

/* Of the matches in and under the node, each part once. */
int64_t flame_search_weight(struct flame_search *search, const struct flame_graph *graph,
                            uint32_t node);

/* Within the zoom, where most of the matches' weight lies. */
void flame_search_select_widest(struct flame_search *search, struct flame_graph *graph);

/* Depth first, going round. False if nothing matches. */
bool flame_search_select_next(const struct flame_search *search, struct flame_graph *graph,
                              bool forward);

#endif
