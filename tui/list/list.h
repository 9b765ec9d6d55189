/* The list widget that views share: a tree of items, of which a flat list is the simplest case.
 * It sorts, folds, filters and searches, and knows nothing of where the items came from. */
#ifndef TUI_LIST_LIST_H
#define TUI_LIST_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analyzer/base/text/units.h"
#include "analyzer/frontend/tables/table.h"
#include "tui/prompt.h"
#include "tui/terminal/draw.h"

/* Item 0 is the root, which is never shown; as a link or a cursor, 0 means none. */
typedef uint32_t item_id;

/* Searching and filtering unfold rows; these copies let them be undone. */
enum folds {
    FOLDS_NOW,
    FOLDS_BEFORE_PROMPT,
    FOLDS_BEFORE_FILTER,
    FOLDS_COUNT,
};

/* How the items under an unread one will be folded. */
enum below {
    BELOW_FOLDED,
    BELOW_UNFOLDED,
    BELOW_MATCHES, /* unfolded on the way to the filter's matches */
};

struct item {
    /* Filled in by the view, which owns what they point to. */
    const char *name;
    const char *detail;    /* or NULL */
    const int64_t *values; /* indexed by the columns' slots; QUERY_UNKNOWN reads "-" */
    const void *row;       /* for the view's own use */
    enum style style;
    bool is_function; /* among passes: it has a sign, and comes after them in any order */
    bool is_aside;    /* it has no share, and comes last in any order */
    bool is_unread;   /* it has children that the source has not made items of yet */
    item_id parent;   /* a smaller id */
    uint32_t depth;   /* 0 under the root */

    item_id first_child, next_sibling;
    bool unfolded[FOLDS_COUNT];
    uint8_t below[FOLDS_COUNT]; /* each an enum below */
    bool filtered_out;
};

struct column {
    const char *heading;
    size_t slot;
    enum figure_unit unit;
    /* If positive, what its values are shares of. The bars show the column sorted by if that has a
     * whole, else the first that has; with none there are no bars. */
    int64_t whole;
    bool by_magnitude; /* for changes: the sign does not count in the order or the bar */
    struct readable (*format)(const struct item *item, int64_t value); /* NULL: by the unit */
    int width; /* if more than READABLE_WIDTH */
};

enum {
    MAX_COLUMNS = 24,
    SORT_BY_NAME = -1,
    SORT_AS_GIVEN = -2,
};

struct sort_order {
    int column; /* an index, or one of the SORT_ values */
    bool ascending;
};

struct list;

/* Where the children of unread items come from. */
struct list_source {
    /* Appends them, with list_grow(). False if it cannot. */
    bool (*read)(struct list *list, item_id id);
    /* Under an unread item: the matches of the list's filter, or those of another pattern that the
     * filter leaves. */
    size_t (*count_matches)(const struct list *list, item_id id, const struct pattern *pattern);
    /* The next item to read on the way to the costliest of that name, given the one before; 0 comes
     * first and last. */
    item_id (*find_way)(struct list *list, const char *name, item_id from);
    void (*release)(struct list_source *source);
};

struct list {
    /* The view may set these. */
    const char *name_heading; /* NULL: no line of headings */
    enum style bar_style;
    bool is_tree;
    bool names_functions;       /* in every row, so that none needs the sign */
    bool names_paths;           /* which are cut at the front */
    bool favours_columns;       /* over long names */
    struct list_source *source; /* which the list releases; NULL if no item is unread */

    struct column columns[MAX_COLUMNS]; /* a narrow screen loses the last first */
    int column_count;
    struct item *items;
    size_t item_count; /* with the root */
    size_t capacity, outline_count;
    item_id *outline; /* every item but the root, depth first */
    item_id *rows;    /* those of them that are neither folded away nor filtered out */
    size_t row_count;
    size_t cursor, top; /* indexes into rows */
    struct sort_order order;
    struct pattern filter;
    size_t filter_matches;

    struct {
        struct area rows;
        int column_ends[MAX_COLUMNS], columns_start;
    } drawn;
};

/* Fill in the items from 1, add the columns, then call list_sort() or list_arrange(). */
void list_create(struct list *list, size_t item_count);
void list_free(struct list *list);

/* For a source. Like all that may read, it moves the items. */
void list_grow(struct list *list, size_t item_count);

/* Sees to it that the item is not unread, and returns whether it could. Update the rows after. */
bool list_read_children(struct list *list, item_id id);

/* Reads until no row within `reach` of the cursor lacks children that it should show. Returns
 * whether it read any. */
bool list_read_rows(struct list *list, size_t reach);

/* Whether any of the first rows still does. */
bool list_lacks_rows(const struct list *list, size_t row_count);

static inline bool item_has_children(const struct item *item)
{
    return item->first_child != 0 || item->is_unread;
}

/* Returns its index. One that no item knows, or one too many, is left out: SORT_BY_NAME. */
int list_add_column(struct list *list, struct column column);

/* Sorts by the first column, largest first, and unfolds the costliest path up to any recursion. */
void list_arrange(struct list *list);

/* These keep the cursor on its item, or else on its nearest ancestor that is still shown. */
void list_sort(struct list *list, struct sort_order order);
void list_update_rows(struct list *list);
void list_unfold(struct list *list, item_id id, bool unfolded);
void list_unfold_all(struct list *list, bool unfolded);

void list_copy_folds(struct list *list, enum folds from, enum folds to);

item_id list_selected(const struct list *list);
void list_move(struct list *list, ptrdiff_t rows);

/* Unfolds what hides the item. */
void list_select(struct list *list, item_id id);

/* By the first column, among the children that are read and that the filter leaves. */
item_id list_costliest_child(const struct list *list, item_id parent);

/* The item's value in the column, as it is sorted and as it is shown. */
int64_t column_weight(const struct column *column, const struct item *item);
struct readable column_text(const struct column *column, const struct item *item);

/* list_find.c. A pattern is a part of a name or a detail; case counts if it has a capital. */
struct matcher {
    const char *pattern;
    bool exact_case;
};
struct matcher matcher_for(const struct pattern *pattern);
bool matcher_finds(struct matcher matcher, const char *text); /* never with an empty pattern */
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

/* Selects the costliest item of that name, and of that detail unless it is NULL, if none such is
 * selected. Ends a filter that hides them all. */
void list_select_name(struct list *list, const char *name, const char *detail);

/* Selects the item, ending a filter that hides it. */
void list_reveal(struct list *list, item_id id);

/* Takes over the cursor, the folds, the filter and, if the first column is the same, the order. */
void list_keep_place(struct list *list, const struct list *old);

/* list_draw.c. Draws the headings and the rows, and scrolls to the cursor. */
void list_draw(struct list *list, struct area area, const struct pattern *search);

/* The column that the bars show, or NULL. */
const struct column *list_shared_column(const struct list *list);

/* list_save.c. The rows that are neither folded away nor filtered out. */
void list_save(const struct list *list, FILE *out, enum table_format format);

#endif
