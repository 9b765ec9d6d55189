/* For views whose rows are a struct cost: their columns, and a struct call_tree as a list. */
#ifndef TUI_LIST_TREE_H
#define TUI_LIST_TREE_H

#include "tui/app.h"

/* For items whose values go by enum figure. */
struct column column_of_measure(const struct measure *measure, int64_t whole);

/* Adds the measure's total and self, then the other figures. Returns the index of self. */
int add_cost_columns(struct list *list, const struct measure *measure, const struct cost *whole);

/* Item N is node N, and its `row`. Sets the advice if the tree is empty or lacks the measure.
 * `first` is the measure's total slot, or its self slot to show that alone. `source` may be NULL.
 */
void tree_fill(struct view *view, const struct call_tree *tree, const struct measure *measure,
               enum figure first, struct list_source *source);

struct item item_of_node(const struct call_node *node);

#endif
