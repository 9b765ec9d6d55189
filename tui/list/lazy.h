/* A lazy_tree as a list, and searches of what neither has read. */
#ifndef TUI_LIST_LAZY_H
#define TUI_LIST_LAZY_H

#include "analyzer/query/functions/row_set.h"
#include "tui/app.h"

/* The digest's rows that a pattern finds. Zero it at first. */
struct found_rows {
    struct pattern pattern;
    struct row_set set;
};

/* If it fails, `notice` says why and none is found. */
void found_rows_update(struct found_rows *found, const struct lazy_tree *lazy,
                       const struct pattern *pattern, bool needs_weight, struct error *notice);

/* tree_fill() for a tree that need not be read. It must outlive the list. */
void lazy_fill(struct app *app, struct view *view, struct lazy_tree *lazy, enum figure first);

#endif
