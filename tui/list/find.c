/* Searching and filtering a list. Both look at every item, folded away or not. */
#include <ctype.h>
#include <string.h>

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

static size_t count_unread(const struct list *list, item_id id, const struct pattern *pattern)
{
    const struct item *item = &list->items[id];
    return item->is_unread && !item->filtered_out ? list->source->count_matches(list, id, pattern)
                                                  : 0;
}

/* The first or the last match under an unread item; 0 if there is none. */
static item_id read_to_match(struct list *list, item_id id, const struct pattern *pattern,
                             bool wants_last)
{
    const struct matcher matcher = matcher_for(pattern);
    item_id found = 0;
    while (id != 0 && count_unread(list, id, pattern) > 0 && list_read_children(list, id)) {
        item_id child = list->items[id].first_child;
        for (id = 0; child != 0 && (wants_last || id == 0); child = list->items[child].next_sibling)
            if (matcher_accepts(matcher, &list->items[child]) ||
                count_unread(list, child, pattern) > 0)
                id = child;
        if (id != 0 && matcher_accepts(matcher, &list->items[id]))
            found = id;
        if (found != 0 && !wants_last)
            break;
    }
    return found;
}

/* From a position in the outline, going round. 0 if nothing matches. */
static item_id find_match(struct list *list, size_t position, const struct pattern *pattern,
                          enum search_start start)
{
    const struct matcher matcher = matcher_for(pattern);
    const size_t count = list->outline_count;
    const bool backward = start == SEARCH_BEFORE_CURSOR;
    item_id found = start == SEARCH_AFTER_CURSOR
                        ? read_to_match(list, list->outline[position], pattern, false)
                        : 0;
    const size_t step = backward ? count - 1 : 1;
    if (start != SEARCH_FROM_CURSOR)
        position += step;
    for (size_t tried = 0; found == 0 && tried < count; tried++, position += step) {
        position %= count;
        const item_id id = list->outline[position];
        const bool matches = matcher_accepts(matcher, &list->items[id]);
        if (backward || !matches)
            found = read_to_match(list, id, pattern, backward);
        if (found == 0 && matches)
            found = id;
    }
    return found;
}

void list_search(struct list *list, const struct pattern *pattern, enum search_start start)
{
    const item_id selected = list_selected(list);
    if (selected == 0)
        return;
    size_t position = 0;
    while (list->outline[position] != selected)
        position++;
    const item_id found = find_match(list, position, pattern, start);
    list_select(list, found != 0 ? found : selected);
}

struct match_count list_count_matches(const struct list *list, const struct pattern *pattern)
{
    struct matcher matcher = matcher_for(pattern);
    struct match_count matches = {0};
    for (size_t i = 0; i < list->outline_count; i++) {
        const item_id id = list->outline[i];
        const bool is_match = matcher_accepts(matcher, &list->items[id]);
        matches.count += is_match;
        if (is_match && id == list_selected(list))
            matches.selected = matches.count;
        matches.count += count_unread(list, id, pattern);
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
        const size_t unread = count_unread(list, id, &list->filter);
        items[id].filtered_out = !matches && !under_match && unread == 0;
        items[id].unfolded[FOLDS_NOW] = unread > 0;
        items[id].below[FOLDS_NOW] = BELOW_MATCHES;
        list->filter_matches += matches + unread;
        if (matches && id == selected)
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
    list_select(list,
                target != 0 ? target : find_match(list, 0, &list->filter, SEARCH_FROM_CURSOR));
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
    if (name == NULL ||
        (list_selected(list) != 0 && is_named(&list->items[list_selected(list)], name, detail)))
        return;
    if (list->source != NULL) {
        for (item_id way = 0;
             (way = list->source->find_way(list, name, way)) != 0 && list_read_children(list, way);)
            continue;
        list_update_rows(list);
    }
    const struct item *items = list->items;
    item_id best = 0;
    for (item_id id = 1; id < list->item_count; id++) {
        if (is_named(&items[id], name, detail) &&
            (best == 0 || is_better_choice(list, &items[id], &items[best])))
            best = id;
    }
    if (best != 0)
        list_reveal(list, best);
}
