#include "tui/list/tree.h"

#include <string.h>

#include "analyzer/query/functions/graft.h"

struct column column_of_measure(const struct measure *measure, int64_t whole)
{
    return (struct column){measure->name, measure_figure(measure), measure->unit, .whole = whole};
}

static int add_figure(struct list *list, enum figure figure, int64_t whole)
{
    for (int i = 0; i < list->column_count; i++) {
        if (list->columns[i].slot == figure)
            return i;
    }
    return list_add_column(list, column_of_measure(&measures[figure], whole));
}

static int add_columns(struct list *list, const struct measure *measure, enum figure first,
                       const struct cost *whole)
{
    const int64_t *sums = whole->figures;
    const struct column total = {figure_is_other(first) ? measure->name : measures[first].name,
                                 first, measure->unit, .whole = sums[first]};
    struct column self = total;
    self.heading = measure_is_rolled_up(measure) ? measure_self(measure)->name : "self";
    self.slot = measure_self_slot(measure);
    list->bar_style = measure_bar_style(measure);
    list_add_column(list, total);
    const int self_column = self.slot != total.slot ? list_add_column(list, self) : 0;
    add_figure(list, FIGURE_CALLS, 0);
    if (first == FIGURE_TOTAL_DUR) {
        add_figure(list, FIGURE_MAX_DUR, 0);
        add_figure(list, FIGURE_MIN_DUR, 0);
    }
    if (self.slot == total.slot)
        return 0;
    add_figure(list, FIGURE_ALLOC_BYTES, sums[FIGURE_ALLOC_BYTES]);
    add_figure(list, FIGURE_ALLOC_COUNT, sums[FIGURE_ALLOC_COUNT]);
    add_figure(list, FIGURE_TOTAL_DUR, sums[FIGURE_TOTAL_DUR]);
    return self_column >= 0 ? self_column : 0;
}

int add_cost_columns(struct list *list, const struct measure *measure, const struct cost *whole)
{
    return add_columns(list, measure, measure_total_slot(measure), whole);
}

static bool is_no_code(const struct call_node *node)
{
    return node->is_function && (strcmp(node->name, RECORDER_FUNCTION) == 0 ||
                                 strcmp(node->name, UNREAD_FUNCTIONS) == 0);
}

static const char *remark_on(const struct call_node *node)
{
    if (node->parent != 0)
        return NULL;
    if (node->is_idle)
        return "(hardly ran)";
    return node->overlaps ? "(overlaps others)" : NULL;
}

struct item item_of_node(const struct call_node *node)
{
    return (struct item){.name = node->name,
                         .detail = remark_on(node),
                         .style = is_no_code(node) || node->is_idle ? STYLE_DIM : STYLE_PLAIN,
                         .is_function = node->is_function,
                         .is_aside = node->is_idle,
                         .is_unread = node->unread != 0,
                         .values = node->cost.figures,
                         .row = node,
                         .parent = node->parent,
                         .depth = node->depth};
}

void tree_fill(struct view *view, const struct call_tree *tree, const struct measure *measure,
               enum figure first, struct list_source *source)
{
    struct list *list = &view->list;
    list_create(list, tree->count);
    list->is_tree = true;
    list->source = source;
    for (size_t i = 0; i < tree->count; i++)
        list->items[i] = item_of_node(&tree->nodes[i]);
    add_columns(list, measure, first, &tree->nodes[0].cost);
    list_arrange(list);
    if (tree->count == 1)
        view->advice = NO_SPANS_ADVICE;
    else if (tree->nodes[0].cost.figures[first] == QUERY_UNKNOWN)
        view->advice = measure_advice(measure);
}
