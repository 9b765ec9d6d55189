/* Carrying the cursor, the folds, the order and the filter over to a list that is loaded anew. */
#include <string.h>

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "tui/list/list.h"

typedef ARRAY(uint32_t) path_numbers;

struct numbering {
    struct intern_table texts;
    struct map paths; /* by the parent's number and the item's text */
};

/* Gives the next item a number, which those with the same path of names and details share. */
static uint32_t number_next(const struct list *list, struct numbering *numbering,
                            path_numbers *numbers)
{
    const struct item *item = &list->items[numbers->count];
    char *both = item->detail != NULL
                     ? memory_format("%zu %s%s", strlen(item->name), item->name, item->detail)
                     : NULL;
    const char *text = both != NULL ? both : item->name;
    const uint32_t kind = (uint32_t)item->is_function << 1 | (both != NULL);
    const uint64_t key = map_pair(numbers->items[item->parent],
                                  intern(&numbering->texts, text, strlen(text)) << 2 | kind);
    free(both);
    const uint32_t next = (uint32_t)numbering->paths.count + 1;
    const uint32_t number =
        map_add(&numbering->paths, key, next) ? next : (uint32_t)map_get(&numbering->paths, key);
    ARRAY_PUSH(numbers, number);
    return number;
}

/* Numbers both lists, and reads in the new one what was unfolded in the old. Returns how many
 * numbers that one has. */
static size_t number_paths(struct list *list, const struct list *old, path_numbers *now,
                           path_numbers *before)
{
    struct numbering numbering = {0};
    bool *was_opened = memory_zeroed(old->item_count, sizeof *was_opened);
    ARRAY_PUSH(before, 0);
    ARRAY_PUSH(now, 0);
    while (before->count < old->item_count) {
        const struct item *item = &old->items[before->count];
        was_opened[number_next(old, &numbering, before)] |=
            item->first_child != 0 && memchr(item->unfolded, true, FOLDS_COUNT) != NULL;
    }
    const size_t old_paths = numbering.paths.count;
    while (now->count < list->item_count) {
        const uint32_t number = number_next(list, &numbering, now);
        if (number <= old_paths && was_opened[number])
            list_read_children(list, (item_id)now->count - 1);
    }
    list_update_rows(list);
    free(was_opened);
    intern_free(&numbering.texts);
    map_free(&numbering.paths);
    return old_paths;
}

static void keep_folds(struct item *item, const struct item *old, bool keeps_own)
{
    for (size_t i = 0; i < FOLDS_COUNT; i++) {
        item->unfolded[i] = old->unfolded[i] || (keeps_own && item->unfolded[i]);
        item->below[i] = item->is_unread || old->is_unread ? old->below[i] : BELOW_FOLDED;
    }
}

/* For an item that the old list would have unfolded on reading it. */
static void unfold_like_parent(struct item *item, const struct item *parent)
{
    for (size_t i = 0; i < FOLDS_COUNT; i++) {
        if (parent->below[i] == BELOW_UNFOLDED) {
            item->unfolded[i] = true;
            item->below[i] = BELOW_UNFOLDED;
        }
    }
}

static bool has_same_main_column(const struct list *list, const struct list *old)
{
    if (list->column_count == 0 || old->column_count == 0)
        return list->column_count == old->column_count;
    return strcmp(list->columns[0].heading, old->columns[0].heading) == 0;
}

static void keep_order(struct list *list, const struct list *old)
{
    struct sort_order order = old->order.column < 0 ? old->order : list->order;
    for (int i = 0; i < list->column_count && old->order.column >= 0; i++) {
        if (strcmp(list->columns[i].heading, old->columns[old->order.column].heading) == 0)
            order = (struct sort_order){i, old->order.ascending};
    }
    if (order.column != list->order.column || order.ascending != list->order.ascending)
        list_sort(list, order);
}

void list_keep_place(struct list *list, const struct list *old)
{
    path_numbers new_numbers = {0};
    path_numbers old_numbers = {0};
    const size_t old_paths = number_paths(list, old, &new_numbers, &old_numbers);
    const uint32_t *now = new_numbers.items;
    const uint32_t *before = old_numbers.items;
    item_id *ids = memory_zeroed(old_paths + list->item_count, sizeof *ids);
    for (item_id id = (item_id)list->item_count - 1; id > 0; id--)
        ids[now[id]] = id;

    /* By another measure, the path that is costliest now stays unfolded too. */
    const bool is_same = has_same_main_column(list, old);
    if (is_same)
        keep_order(list, old);
    list_filter(list, &old->filter);
    for (item_id id = 1; id < old->item_count; id++)
        keep_folds(&list->items[ids[before[id]]], &old->items[id], !is_same);
    for (item_id id = 1; old->source != NULL && id < new_numbers.count; id++)
        if (now[id] > old_paths && list->items[id].parent != 0)
            unfold_like_parent(&list->items[id], &list->items[list->items[id].parent]);
    item_id selected = list_selected(old);
    /* A row's text may hold a figure that grows. */
    const bool is_renamed = !old->items[selected].is_function && selected < new_numbers.count &&
                            ids[before[selected]] == 0 && now[selected] > old_paths &&
                            list->items[selected].parent == old->items[selected].parent;
    while (!is_renamed && selected != 0 && ids[before[selected]] == 0)
        selected = old->items[selected].parent;
    /* Rows may share a name, as lines of source do. */
    const bool in_place =
        is_renamed || (selected < new_numbers.count && now[selected] == before[selected]);
    list_select(list, in_place ? selected : ids[before[selected]]);
    list->top = old->top;

    free(ids);
    ARRAY_FREE(&new_numbers);
    ARRAY_FREE(&old_numbers);
}
