/* The list widget that views share: a tree of items, of which a flat list is the simplest case.
 * It sorts, folds, filters and searches, and knows nothing of where the items came from. */
#ifndef TUI_LIST_H
#define TUI_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analyzer/query/cost.h"
#include "tui/draw.h"
#include "tui/measure.h"
#include "tui/prompt.h"

/* Item 0 is the root, which is never shown; as a link or a cursor, 0 means none. */
typedef uint32_t item_id;

/* Searching and filtering unfold rows; these copies let them be undone. */
enum folds {
    FOLDS_NOW,
    FOLDS_BEFORE_PROMPT,
    FOLDS_BEFORE_FILTER,
    FOLDS_COUNT,
};

struct item {
    /* Filled in by the view, which owns what they point to. */
    const char *name;
    const char *detail; /* or NULL */
    const struct cost *cost;
    item_id parent;
    uint32_t depth;

    item_id first_child, next_sibling;
    bool unfolded[FOLDS_COUNT];
    bool filtered_out;
};

#define SORT_BY_NAME FIGURE_COUNT

struct sort_order {
    enum figure figure; /* or SORT_BY_NAME */
    bool ascending;
};

struct list {
    struct item *items;
    size_t item_count; /* with the root, whose cost is what a share is a share of */
    item_id *outline;  /* every item but the root, depth first */
    item_id *rows;     /* those of them that are neither folded away nor filtered out */
    size_t row_count;
    size_t cursor, top; /* indexes into rows */
    struct sort_order order;
    struct pattern filter;
    size_t filter_matches;
};

/* Fill in the items, then sort. */
void list_create(struct list *list, size_t item_count);
void list_free(struct list *list);

/* These keep the cursor on its item, or else on its nearest ancestor that is still shown. */
void list_sort(struct list *list, struct sort_order order);
void list_update_rows(struct list *list);
void list_unfold(struct list *list, item_id id, bool unfolded);
void list_unfold_all(struct list *list, bool unfolded);

void list_copy_folds(struct list *list, enum folds from, enum folds to);

/* False for a figure that no row has. */
bool list_has_figure(const struct list *list, enum figure figure);

item_id list_selected(const struct list *list);
void list_move(struct list *list, ptrdiff_t rows);

/* Unfolds what hides the item. */
void list_select(struct list *list, item_id id);

/* Among the children that the filter leaves. */
item_id list_costliest_child(const struct list *list, item_id parent, enum figure figure);

/* list_find.c. A pattern is a part of a name or a detail; case counts if it has a capital. */
struct matcher {
    const char *pattern;
    bool exact_case;
};
struct matcher matcher_for(const struct pattern *pattern);
bool matcher_accepts(struct matcher matcher, const struct item *item);

enum search_start {
    SEARCH_FROM_CURSOR,
    SEARCH_AFTER_CURSOR,
    SEARCH_BEFORE_CURSOR,
};

/* Selects the next match, going round the end. */
void list_search(struct list *list, const struct pattern *pattern, enum search_start start);

struct match_count {
    size_t count;
    size_t selected; /* from 1; 0 if the cursor is on no match */
};
struct match_count list_count_matches(const struct list *list, const struct pattern *pattern);

/* Leaves the matches, what leads to them and what is under them. An empty pattern leaves all. */
void list_filter(struct list *list, const struct pattern *pattern);

/* Selects the costliest item of that name, unless one is selected. Ends a filter that hides all. */
void list_select_name(struct list *list, const char *name, enum figure figure);

/* list_draw.c */
struct list_look {
    const struct measure *measure;
    const struct pattern *search;
    const char *name_heading;
    bool is_tree;
};

/* Draws the headings and the rows, and scrolls to the cursor. */
void list_draw(struct list *list, struct area area, const struct list_look *look);

#endif
