/* For views whose rows are a struct cost: their columns, and a struct call_tree as a list. */
#ifndef TUI_LIST_TREE_H
#define TUI_LIST_TREE_H

#include "tui/app.h"

/* Adds the measure's total and self, then the other figures. Returns the index of self. */
int add_cost_columns(struct list *list, const struct measure *measure, const struct cost *whole);

/* Item N is node N, and its `row`. Sets the advice if the tree is empty or lacks the measure. */
void tree_fill(struct view *view, const struct call_tree *tree, const struct measure *measure);

/* The `release` of a view whose data is a struct call_tree. */
void tree_release(void *data);

#endif
