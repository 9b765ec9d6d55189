#include "tui/views/flame/search.h"

#include <string.h>

#include "analyzer/base/memory.h"

void flame_search_update(struct flame_search *search, const struct flame_graph *graph,
                         const struct pattern *pattern)
{
    if (search->marks == NULL)
        search->marks = memory_zeroed(graph->tree->count, sizeof *search->marks);
    if (strcmp(search->pattern.text, pattern->text) == 0)
        return;
    search->pattern = *pattern;
    const struct matcher matcher = matcher_for(pattern);
    for (size_t i = 0; i < graph->tree->count; i++)
        search->marks[i].matched_weight = 0;
    for (uint32_t i = (uint32_t)graph->tree->count - 1; i > 0; i--) {
        const struct call_node *node = &graph->tree->nodes[i];
        const int64_t weight = flame_graph_weight(graph, i);
        struct flame_mark *mark = &search->marks[i];
        mark->matches = weight > 0 && matcher_finds(matcher, node->name);
        if (mark->matches || mark->matched_weight > weight)
            mark->matched_weight = weight;
        int64_t *sum = &search->marks[node->parent].matched_weight;
        *sum = figure_add(*sum, mark->matched_weight);
    }
}

void flame_search_select_widest(const struct flame_search *search, struct flame_graph *graph)
{
    uint32_t node = graph->zoomed;
    while (!search->marks[node].matches) {
        uint32_t best = 0;
        for (uint32_t child = graph->tree->nodes[node].first_child; child != 0;
             child = graph->tree->nodes[child].next_sibling)
            if (search->marks[child].matched_weight >
                (best ? search->marks[best].matched_weight : 0))
                best = child;
        if (best == 0)
            return;
        node = best;
    }
    flame_graph_select(graph, node);
}

bool flame_search_select_next(const struct flame_search *search, struct flame_graph *graph,
                              bool forward)
{
    uint32_t found = 0;
    uint32_t node = graph->selected;
    do {
        node = call_tree_next(graph->tree, node, true);
        if (search->marks[node].matches && (found == 0 || node != graph->selected))
            found = node;
    } while (node != graph->selected && !(forward && found != 0));
    if (found != 0)
        flame_graph_select(graph, found);
    return found != 0;
}
