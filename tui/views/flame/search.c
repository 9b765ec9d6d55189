#include "tui/views/flame/search.h"

#include <string.h>

void flame_search_update(struct flame_search *search, const struct flame_graph *graph,
                         const struct pattern *pattern)
{
    if (strcmp(search->pattern.text, pattern->text) == 0)
        return;
    search->pattern = *pattern;
    search->weights.count = 0;
    found_rows_update(&search->unread, graph->lazy, pattern, true, graph->notice);
}

void flame_search_free(struct flame_search *search)
{
    row_set_free(&search->unread.set);
    ARRAY_FREE(&search->weights);
}

bool flame_search_matches(const struct flame_search *search, const struct flame_graph *graph,
                          uint32_t node)
{
    return node != 0 && flame_graph_weight(graph, node) > 0 &&
           matcher_finds(matcher_for(&search->pattern), graph->tree->nodes[node].name);
}

int64_t flame_search_weight(struct flame_search *search, const struct flame_graph *graph,
                            uint32_t node)
{
    const size_t first = search->weights.count;
    if (node < first)
        return search->weights.items[node];
    ARRAY_RESERVE(&search->weights, graph->tree->count);
    search->weights.count = graph->tree->count;
    int64_t *weights = search->weights.items;
    memset(weights + first, 0, (graph->tree->count - first) * sizeof *weights);
    for (uint32_t i = (uint32_t)graph->tree->count - 1; i > 0 && i >= first; i--) {
        const struct call_node *each = &graph->tree->nodes[i];
        const int64_t weight = flame_graph_weight(graph, i);
        const bool matches = flame_search_matches(search, graph, i);
        if (!matches && each->unread != 0)
            weights[i] = row_set_weigh(&search->unread.set, graph->lazy, each->unread);
        if (matches || weights[i] > weight)
            weights[i] = weight;
        if (each->parent >= first)
            weights[each->parent] = figure_add(weights[each->parent], weights[i]);
    }
    return weights[node];
}

void flame_search_select_widest(struct flame_search *search, struct flame_graph *graph)
{
    uint32_t node = graph->zoomed;
    while (!flame_search_matches(search, graph, node)) {
        uint32_t best = 0;
        int64_t most = 0;
        for (uint32_t child = flame_graph_first_child(graph, node); child != 0;
             child = graph->tree->nodes[child].next_sibling) {
            if (flame_search_weight(search, graph, child) > most) {
                most = flame_search_weight(search, graph, child);
                best = child;
            }
        }
        if (best == 0)
            return;
        node = best;
    }
    flame_graph_select(graph, node);
}

static bool hides_match(const struct flame_search *search, const struct flame_graph *graph,
                        uint32_t node)
{
    return row_set_count(&search->unread.set, graph->lazy, graph->tree->nodes[node].unread) > 0;
}

static uint32_t next_match(const struct flame_search *search, const struct flame_graph *graph)
{
    uint32_t node = graph->selected;
    do {
        if (hides_match(search, graph, node))
            flame_graph_first_child(graph, node);
        node = call_tree_next(graph->tree, node, true);
    } while (node != graph->selected && !flame_search_matches(search, graph, node));
    return node;
}

/* Finds the last node before the selection that is a match or hides one, and goes down there. */
static uint32_t previous_match(const struct flame_search *search, const struct flame_graph *graph)
{
    uint32_t last = graph->selected;
    for (uint32_t node = last; (node = call_tree_next(graph->tree, node, true)) != graph->selected;)
        if (hides_match(search, graph, node) || flame_search_matches(search, graph, node))
            last = node;
    while (hides_match(search, graph, last)) {
        const uint32_t parent = last;
        for (uint32_t child = flame_graph_first_child(graph, parent); child != 0;
             child = graph->tree->nodes[child].next_sibling)
            if (hides_match(search, graph, child) || flame_search_matches(search, graph, child))
                last = child;
        if (last == parent)
            break;
    }
    return last;
}

bool flame_search_select_next(const struct flame_search *search, struct flame_graph *graph,
                              bool forward)
{
    const uint32_t found = (forward ? next_match : previous_match)(search, graph);
    if (flame_search_matches(search, graph, found))
        flame_graph_select(graph, found);
    return flame_search_matches(search, graph, found);
}
