#include "tui/list/list.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/cost.h"

/* Deep recursion must not push everything else off the first screen. */
enum {
    LEVELS_UNFOLDED = 12
};

void list_create(struct list *list, size_t item_count)
{
    *list = (struct list){
        .bar_style = STYLE_TIME_BAR,
        .items = memory_zeroed(item_count, sizeof *list->items),
        .item_count = item_count,
        .capacity = item_count,
        .outline = memory_zeroed(item_count, sizeof *list->outline),
        .rows = memory_zeroed(item_count, sizeof *list->rows),
    };
}

void list_grow(struct list *list, size_t item_count)
{
    list->item_count = item_count;
    if (item_count <= list->capacity)
        return;
    list->capacity = 2 * item_count;
    list->items = memory_resize(list->items, list->capacity, sizeof *list->items);
    list->outline = memory_resize(list->outline, list->capacity, sizeof *list->outline);
    list->rows = memory_resize(list->rows, list->capacity, sizeof *list->rows);
}

void list_free(struct list *list)
{
    if (list->source != NULL)
        list->source->release(list->source);
    free(list->items);
    free(list->outline);
    free(list->rows);
}

static item_id next_depth_first(const struct list *list, item_id id, bool descend)
{
    if (descend && list->items[id].first_child != 0)
        return list->items[id].first_child;
    while (id != 0 && list->items[id].next_sibling == 0)
        id = list->items[id].parent;
    return list->items[id].next_sibling;
}

int list_add_column(struct list *list, struct column column)
{
    for (size_t id = 1; id < list->item_count && list->column_count < MAX_COLUMNS; id++) {
        if (column_weight(&column, &list->items[id]) != QUERY_UNKNOWN) {
            list->columns[list->column_count] = column;
            return list->column_count++;
        }
    }
    return SORT_BY_NAME;
}

int64_t column_weight(const struct column *column, const struct item *item)
{
    const int64_t value = item->values != NULL ? item->values[column->slot] : QUERY_UNKNOWN;
    return column->by_magnitude && value < 0 && value != QUERY_UNKNOWN ? -value : value;
}

struct readable column_text(const struct column *column, const struct item *item)
{
    if (item->values == NULL)
        return (struct readable){""};
    const int64_t value = item->values[column->slot];
    return column->format != NULL ? column->format(item, value) : readable_in(column->unit, value);
}

static int64_t main_weight(const struct list *list, const struct item *item)
{
    return list->column_count > 0 ? column_weight(list->columns, item) : 0;
}

item_id list_selected(const struct list *list)
{
    return list->row_count > 0 ? list->rows[list->cursor] : 0;
}

static item_id nearest_shown(const struct list *list, item_id id)
{
    item_id shown = id;
    for (; id != 0; id = list->items[id].parent) {
        const struct item *item = &list->items[id];
        if (item->filtered_out)
            shown = item->parent;
        else if (!item->unfolded[FOLDS_NOW])
            shown = id;
    }
    return shown;
}

static void list_rows_around(struct list *list, item_id selected)
{
    selected = nearest_shown(list, selected);
    list->row_count = 0;
    list->cursor = 0;
    for (item_id id = list->items[0].first_child; id != 0;) {
        const struct item *item = &list->items[id];
        if (id == selected)
            list->cursor = list->row_count;
        if (!item->filtered_out)
            list->rows[list->row_count++] = id;
        id = next_depth_first(list, id, !item->filtered_out && item->unfolded[FOLDS_NOW]);
    }
}

static void update_rows_around(struct list *list, item_id selected)
{
    if (list->outline_count != list->item_count - 1) {
        item_id id = 0;
        for (list->outline_count = 0; list->outline_count < list->item_count - 1;)
            list->outline[list->outline_count++] = id = next_depth_first(list, id, true);
    }
    list_rows_around(list, selected);
}

void list_update_rows(struct list *list)
{
    update_rows_around(list, list_selected(list));
}

void list_select(struct list *list, item_id id)
{
    for (item_id above = list->items[id].parent; above != 0; above = list->items[above].parent)
        list->items[above].unfolded[FOLDS_NOW] = true;
    update_rows_around(list, id);
}

static int compare_names(const struct item *a, const struct item *b)
{
    int order = strcmp(a->name, b->name);
    return order == 0 && a->detail != NULL && b->detail != NULL ? strcmp(a->detail, b->detail)
                                                                : order;
}

static int compare_items(const void *left, const void *right, void *context)
{
    const struct list *list = context;
    const struct item *a = &list->items[*(const item_id *)left];
    const struct item *b = &list->items[*(const item_id *)right];
    const bool ascending = list->order.ascending;
    if (a->is_function != b->is_function)
        return a->is_function ? 1 : -1;
    if (a->is_aside != b->is_aside)
        return a->is_aside ? 1 : -1;
    /* Headings, which have no values, keep their order. */
    if (list->order.column == SORT_AS_GIVEN ||
        (list->column_count > 0 && a->values == NULL && b->values == NULL))
        return (a > b) - (a < b);
    if (list->order.column == SORT_BY_NAME)
        return ascending ? compare_names(a, b) : compare_names(b, a);
    const struct column *column = &list->columns[list->order.column];
    int order = figure_order(column_weight(column, a), column_weight(column, b), ascending);
    /* Rows without a self time or without a change still differ in size. */
    for (int i = 0; order == 0 && column_weight(column, a) == 0 && i < list->column_count; i++)
        order = figure_order(column_weight(&list->columns[i], a),
                             column_weight(&list->columns[i], b), ascending);
    return order != 0 ? order : compare_names(a, b);
}

/* Links the items from `first` on, which have no older siblings. Only siblings are compared. */
static void link_items(struct list *list, item_id first)
{
    struct item *items = list->items;
    for (item_id id = (item_id)list->item_count; id-- > first;) {
        items[id].next_sibling = items[items[id].parent].first_child;
        items[items[id].parent].first_child = id;
    }
    item_id *siblings = memory_resize(NULL, list->item_count - first + 1, sizeof *siblings);
    bool *is_sorted = memory_zeroed(list->item_count - first + 1, sizeof *is_sorted);
    for (item_id eldest = first; eldest < list->item_count; eldest++) {
        if (is_sorted[eldest - first])
            continue;
        size_t count = 0;
        for (item_id id = eldest; id != 0; id = items[id].next_sibling) {
            siblings[count++] = id;
            is_sorted[id - first] = true;
        }
        qsort_r(siblings, count, sizeof *siblings, compare_items, list);
        siblings[count] = 0;
        items[items[eldest].parent].first_child = siblings[0];
        for (size_t i = 0; i < count; i++)
            items[siblings[i]].next_sibling = siblings[i + 1];
    }
    free(is_sorted);
    free(siblings);
}

void list_sort(struct list *list, struct sort_order order)
{
    list->order = order;
    if (order.column >= list->column_count)
        list->order = (struct sort_order){SORT_BY_NAME, true};
    for (size_t id = 0; id < list->item_count; id++)
        list->items[id].first_child = 0;
    link_items(list, 1);
    list->outline_count = 0;
    list_update_rows(list);
}

bool list_read_children(struct list *list, item_id id)
{
    const item_id first = (item_id)list->item_count;
    if (!list->items[id].is_unread)
        return true;
    const bool is_read = list->source->read(list, id);
    link_items(list, first);
    return is_read;
}

static bool lacks_children(const struct list *list, size_t row)
{
    const struct item *item = &list->items[list->rows[row]];
    return item->is_unread && item->unfolded[FOLDS_NOW];
}

/* Goes from the cursor in one direction, until so many rows were passed or added. */
static bool read_nearest(struct list *list, ptrdiff_t step, size_t reach)
{
    bool has_read = false;
    size_t passed = 0;
    for (size_t row = list->cursor; row < list->row_count && passed < reach; row += (size_t)step) {
        const size_t before = list->item_count;
        has_read |= lacks_children(list, row) && list_read_children(list, list->rows[row]);
        passed += 1 + list->item_count - before;
    }
    return has_read;
}

bool list_read_rows(struct list *list, size_t reach)
{
    const size_t line = list->cursor - list->top;
    const bool is_in_sight = list->top <= list->cursor;
    bool has_read = false;
    while (list->source != NULL &&
           (read_nearest(list, 1, reach) || read_nearest(list, -1, reach))) {
        list_rows_around(list, list_selected(list));
        has_read = true;
    }
    if (has_read)
        list_update_rows(list);
    if (has_read && is_in_sight)
        list->top = list->cursor - line;
    return has_read;
}

bool list_lacks_rows(const struct list *list, size_t row_count)
{
    for (size_t row = 0; list->source != NULL && row < row_count; row++)
        if (lacks_children(list, row))
            return true;
    return false;
}

void list_unfold(struct list *list, item_id id, bool unfolded)
{
    list->items[id].unfolded[FOLDS_NOW] = unfolded;
    list_update_rows(list);
}

void list_unfold_all(struct list *list, bool unfolded)
{
    for (size_t id = 0; id < list->item_count; id++) {
        list->items[id].unfolded[FOLDS_NOW] = unfolded;
        list->items[id].below[FOLDS_NOW] = unfolded ? BELOW_UNFOLDED : BELOW_FOLDED;
    }
    list_update_rows(list);
}

void list_copy_folds(struct list *list, enum folds from, enum folds to)
{
    for (size_t id = 0; id < list->item_count; id++) {
        list->items[id].unfolded[to] = list->items[id].unfolded[from];
        list->items[id].below[to] = list->items[id].below[from];
    }
}

void list_move(struct list *list, ptrdiff_t rows)
{
    ptrdiff_t target = (ptrdiff_t)list->cursor + rows;
    if (target >= (ptrdiff_t)list->row_count)
        target = (ptrdiff_t)list->row_count - 1;
    list->cursor = target > 0 ? (size_t)target : 0;
}

item_id list_costliest_child(const struct list *list, item_id parent)
{
    const struct item *items = list->items;
    item_id best = 0;
    for (item_id id = items[parent].first_child; id != 0; id = items[id].next_sibling) {
        if (!items[id].filtered_out && (best == 0 || items[best].is_aside || !items[id].is_aside) &&
            (best == 0 || main_weight(list, &items[id]) > main_weight(list, &items[best])))
            best = id;
    }
    return best;
}

/* Of rows that are sorted. A main thread that only waits for the others has nothing to unfold. */
static item_id first_branching_root(const struct list *list)
{
    item_id id = list->items[0].first_child;
    while (id != 0 && (!item_has_children(&list->items[id]) || list->items[id].is_aside))
        id = list->items[id].next_sibling;
    return id;
}

void list_arrange(struct list *list)
{
    list_sort(list, (struct sort_order){.column = 0});
    item_id id = first_branching_root(list);
    for (int level = 0; id != 0 && level < LEVELS_UNFOLDED; level++) {
        const item_id parent = list->items[id].parent;
        if (parent != 0 && (main_weight(list, &list->items[id]) == QUERY_UNKNOWN ||
                            strcmp(list->items[id].name, list->items[parent].name) == 0))
            break;
        list->items[id].unfolded[FOLDS_NOW] = true;
        list_read_children(list, id);
        id = list_costliest_child(list, id);
    }
    list_update_rows(list);
}
