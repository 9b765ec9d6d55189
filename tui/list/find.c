/* Searching and filtering a list. Both look at every item, folded away or not. */
#include <ctype.h>
#include <string.h>

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "tui/list/list.h"

struct matcher matcher_for(const struct pattern *pattern)
{
    struct matcher matcher = {.pattern = pattern->text};
    for (const char *letter = pattern->text; *letter != '\0'; letter++)
        matcher.exact_case |= isupper((unsigned char)*letter) != 0;
    return matcher;
}

bool matcher_finds(struct matcher matcher, const char *text)
{
    return text != NULL && matcher.pattern[0] != '\0' &&
           (matcher.exact_case ? strstr : strcasestr)(text, matcher.pattern) != NULL;
}

bool matcher_accepts(struct matcher matcher, const struct item *item)
{
    return !item->filtered_out &&
           (matcher_finds(matcher, item->name) || matcher_finds(matcher, item->detail));
}

void list_search(struct list *list, const struct pattern *pattern, enum search_start start)
{
    item_id selected = list_selected(list);
    if (selected == 0)
        return;
    size_t count = list->item_count - 1;
    size_t position = 0;
    while (list->outline[position] != selected)
        position++;

    struct matcher matcher = matcher_for(pattern);
    size_t step = start == SEARCH_BEFORE_CURSOR ? count - 1 : 1;
    if (start != SEARCH_FROM_CURSOR)
        position += step;
    for (size_t tried = 0; tried < count; tried++, position += step) {
        position %= count;
        if (matcher_accepts(matcher, &list->items[list->outline[position]])) {
            list_select(list, list->outline[position]);
            return;
        }
    }
}

struct match_count list_count_matches(const struct list *list, const struct pattern *pattern)
{
    struct matcher matcher = matcher_for(pattern);
    struct match_count matches = {0};
    for (size_t i = 0; i + 1 < list->item_count; i++) {
        if (!matcher_accepts(matcher, &list->items[list->outline[i]]))
            continue;
        matches.count++;
        if (list->outline[i] == list_selected(list))
            matches.selected = matches.count;
    }
    return matches;
}

static void hide_all_but_matches(struct list *list)
{
    struct matcher matcher = matcher_for(&list->filter);
    struct item *items = list->items;
    item_id selected = list_selected(list);
    item_id target = 0;

    for (size_t i = 0; i + 1 < list->item_count; i++) {
        item_id id = list->outline[i];
        bool matches = matcher_accepts(matcher, &items[id]);
        bool under_match = items[id].parent != 0 && !items[items[id].parent].filtered_out;
        items[id].filtered_out = !matches && !under_match;
        items[id].unfolded[FOLDS_NOW] = false;
        list->filter_matches += matches;
        if (matches && (target == 0 || id == selected))
            target = id;
    }
    /* Children come before their parents here, so the way to a match opens all the way up. */
    for (size_t i = list->item_count - 1; i-- > 0;) {
        const struct item *item = &items[list->outline[i]];
        if (item->unfolded[FOLDS_NOW] || matcher_accepts(matcher, item)) {
            items[item->parent].filtered_out = false;
            items[item->parent].unfolded[FOLDS_NOW] = true;
        }
    }
    list_select(list, target);
}

void list_filter(struct list *list, const struct pattern *pattern)
{
    if (list->filter.text[0] == '\0')
        list_copy_folds(list, FOLDS_NOW, FOLDS_BEFORE_FILTER);
    list->filter = *pattern;
    list->filter_matches = 0;
    for (size_t id = 0; id < list->item_count; id++)
        list->items[id].filtered_out = false;

    if (pattern->text[0] != '\0') {
        hide_all_but_matches(list);
    } else {
        list_copy_folds(list, FOLDS_BEFORE_FILTER, FOLDS_NOW);
        list_select(list, list_selected(list));
    }
}

static bool is_better_choice(const struct list *list, const struct item *item,
                             const struct item *best)
{
    if (item->filtered_out != best->filtered_out)
        return best->filtered_out;
    return list->column_count > 0 &&
           column_weight(list->columns, item) > column_weight(list->columns, best);
}

static bool is_named(const struct item *item, const char *name, const char *detail)
{
    return strcmp(item->name, name) == 0 &&
           (detail == NULL || (item->detail != NULL && strcmp(item->detail, detail) == 0));
}

void list_reveal(struct list *list, item_id id)
{
    if (list->items[id].filtered_out)
        list_filter(list, &(struct pattern){0});
    list_select(list, id);
}

void list_select_name(struct list *list, const char *name, const char *detail)
{
    const struct item *items = list->items;
    if (name == NULL ||
        (list_selected(list) != 0 && is_named(&items[list_selected(list)], name, detail)))
        return;
    item_id best = 0;
    for (item_id id = 1; id < list->item_count; id++) {
        if (is_named(&items[id], name, detail) &&
            (best == 0 || is_better_choice(list, &items[id], &items[best])))
            best = id;
    }
    if (best != 0)
        list_reveal(list, best);
}

/* Numbers the items so that those with the same path of names and details get the same number. */
static uint32_t *number_paths(const struct list *list, struct intern_table *paths)
{
    uint32_t *numbers = memory_zeroed(list->item_count, sizeof *numbers);
    for (item_id id = 1; id < list->item_count; id++) {
        const struct item *item = &list->items[id];
        char *path =
            memory_format("%u %d %zu %s%s", numbers[item->parent], item->is_function,
                          strlen(item->name), item->name, item->detail != NULL ? item->detail : "");
        numbers[id] = intern(paths, path, strlen(path));
        free(path);
    }
    return numbers;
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
    struct intern_table paths = {0};
    uint32_t *before = number_paths(old, &paths);
    const size_t old_paths = paths.texts.count;
    uint32_t *now = number_paths(list, &paths);
    item_id *ids = memory_zeroed(paths.texts.count + 1, sizeof *ids);
    for (item_id id = (item_id)list->item_count - 1; id > 0; id--)
        ids[now[id]] = id;

    /* By another measure, the path that is costliest now stays unfolded too. */
    const bool is_same = has_same_main_column(list, old);
    if (is_same)
        keep_order(list, old);
    list_filter(list, &old->filter);
    for (item_id id = 1; id < old->item_count; id++) {
        bool *unfolded = list->items[ids[before[id]]].unfolded;
        for (size_t i = 0; i < FOLDS_COUNT; i++)
            unfolded[i] = old->items[id].unfolded[i] || (!is_same && unfolded[i]);
    }
    item_id selected = list_selected(old);
    /* A row's text may hold a figure that grows. */
    const bool is_renamed = selected < list->item_count && ids[before[selected]] == 0 &&
                            now[selected] > old_paths &&
                            list->items[selected].parent == old->items[selected].parent;
    while (!is_renamed && selected != 0 && ids[before[selected]] == 0)
        selected = old->items[selected].parent;
    /* Rows may share a name, as lines of source do. */
    const bool in_place =
        is_renamed || (selected < list->item_count && now[selected] == before[selected]);
    list_select(list, in_place ? selected : ids[before[selected]]);
    list->top = old->top;

    free(ids);
    free(now);
    free(before);
    intern_free(&paths);
}
