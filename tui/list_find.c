/* Searching and filtering a list. Both look at every item, folded away or not. */
#include <ctype.h>
#include <string.h>

#include "tui/list.h"

struct matcher matcher_for(const struct pattern *pattern)
{
    struct matcher matcher = {.pattern = pattern->text};
    for (const char *letter = pattern->text; *letter != '\0'; letter++)
        matcher.exact_case |= isupper((unsigned char)*letter) != 0;
    return matcher;
}

static bool occurs_in(struct matcher matcher, const char *text)
{
    return text != NULL &&
           (matcher.exact_case ? strstr : strcasestr)(text, matcher.pattern) != NULL;
}

bool matcher_accepts(struct matcher matcher, const struct item *item)
{
    return matcher.pattern[0] != '\0' && !item->filtered_out &&
           (occurs_in(matcher, item->name) || occurs_in(matcher, item->detail));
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

static bool is_better_choice(const struct item *item, const struct item *best, enum figure figure)
{
    if (item->filtered_out != best->filtered_out)
        return best->filtered_out;
    return item->cost->figures[figure] > best->cost->figures[figure];
}

void list_select_name(struct list *list, const char *name, enum figure figure)
{
    const struct item *items = list->items;
    if (list_selected(list) != 0 && strcmp(items[list_selected(list)].name, name) == 0)
        return;
    item_id best = 0;
    for (item_id id = 1; id < list->item_count; id++) {
        if (strcmp(items[id].name, name) == 0 &&
            (best == 0 || is_better_choice(&items[id], &items[best], figure)))
            best = id;
    }
    if (best == 0)
        return;
    if (items[best].filtered_out)
        list_filter(list, &(struct pattern){0});
    list_select(list, best);
}
