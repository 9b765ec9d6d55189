#include "tui/tree.h"

#include <stdlib.h>

#include "tui/app.h"

/* Deep recursion must not push everything else off the first screen. */
enum {
    LEVELS_UNFOLDED = 12
};

void tree_fill(struct list *list, const struct call_tree *tree)
{
    list_create(list, tree->count);
    for (size_t i = 0; i < tree->count; i++) {
        const struct call_node *node = &tree->nodes[i];
        list->items[i] = (struct item){
            .name = node->name,
            .detail = node->overlaps && node->parent == 0 ? "(overlaps others)" : NULL,
            .cost = &node->cost,
            .parent = node->parent,
            .depth = node->depth};
    }
}

void tree_release(void *data)
{
    call_tree_free(data);
    free(data);
}

void tree_arrange(struct list *list, const struct measure *measure)
{
    list_sort(list, (struct sort_order){.figure = measure->total});
    item_id id = list_costliest_child(list, 0, measure->total);
    for (int level = 0; id != 0 && level < LEVELS_UNFOLDED; level++) {
        list->items[id].unfolded[FOLDS_NOW] = true;
        id = list_costliest_child(list, id, measure->total);
    }
    list_update_rows(list);
}

static void select_unless_none(struct list *list, item_id id)
{
    if (id != 0)
        list_select(list, id);
}

void tree_act(struct app *app, enum action action)
{
    struct list *list = &app->view->list;
    item_id id = list_selected(list);
    if (id == 0)
        return;
    const struct item *item = &list->items[id];
    bool shows_children = item->first_child != 0 && item->unfolded[FOLDS_NOW];

    switch (action) {
    case ACTION_OPEN:
        list_unfold(list, id, !shows_children);
        break;
    case ACTION_IN:
        if (shows_children)
            list_move(list, 1);
        else
            list_unfold(list, id, true);
        break;
    case ACTION_OUT:
        if (shows_children)
            list_unfold(list, id, false);
        else
            select_unless_none(list, item->parent);
        break;
    case ACTION_PARENT:
        select_unless_none(list, item->parent);
        break;
    case ACTION_UNFOLD:
    case ACTION_FOLD:
        list_unfold(list, id, action == ACTION_UNFOLD);
        break;
    case ACTION_UNFOLD_ALL:
    case ACTION_FOLD_ALL:
        list_unfold_all(list, action == ACTION_UNFOLD_ALL);
        break;
    case ACTION_COSTLIEST:
        select_unless_none(list, list_costliest_child(list, id, app->measure->total));
        break;
    default:
        break;
    }
}
