#include "tui/list/tree.h"

static int add_figure(struct list *list, enum figure figure, int64_t whole)
{
    for (int i = 0; i < list->column_count; i++) {
        if (list->columns[i].slot == figure)
            return i;
    }
    const struct figure_info *info = &figure_infos[figure];
    return list_add_column(list,
                           (struct column){info->heading, figure, info->unit, .whole = whole});
}

int add_cost_columns(struct list *list, const struct measure *measure, const struct cost *whole)
{
    const int64_t *sums = whole->figures;
    struct column total = {figure_infos[measure->total].heading, measure->total, measure->unit,
                           .whole = sums[measure->total]};
    struct column self = total;
    self.heading = figure_infos[measure->self].heading;
    self.slot = measure->self;
    if (measure->total == FIGURE_COUNTER)
        total.heading = measure->title;
    list->bar_style = measure->bar_style;
    list_add_column(list, total);
    const int self_column = self.slot != total.slot ? list_add_column(list, self) : 0;
    add_figure(list, FIGURE_CALLS, 0);
    if (measure->total == FIGURE_TOTAL_DUR) {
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

void tree_fill(struct view *view, const struct call_tree *tree, const struct measure *measure)
{
    struct list *list = &view->list;
    list_create(list, tree->count);
    list->is_tree = true;
    for (size_t i = 0; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];
        list->items[i] = (struct item){
            .name = node->name,
            .detail = node->overlaps && node->parent == 0 ? "(overlaps others)" : NULL,
            .values = node->cost.figures,
            .row = node,
            .parent = node->parent,
            .depth = node->depth};
    }
    add_cost_columns(list, measure, &tree->nodes[0].cost);
    list_arrange(list);
    if (tree->count == 1)
        view->advice = NO_SPANS_ADVICE;
    else if (tree->nodes[0].cost.figures[measure->total] == QUERY_UNKNOWN)
        view->advice = measure->advice;
}

void tree_release(void *data)
{
    call_tree_free(data);
    free(data);
}
