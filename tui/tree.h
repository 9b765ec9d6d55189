/* The callbacks of every view whose data is a struct call_tree. */
#ifndef TUI_TREE_H
#define TUI_TREE_H

#include "analyzer/query/call_tree.h"
#include "tui/view.h"

void tree_fill(struct list *list, const struct call_tree *tree);
void tree_release(void *data);
void tree_arrange(struct list *list, const struct measure *measure);
void tree_act(struct app *app, enum action action);

#endif
