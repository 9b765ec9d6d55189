#include "tui/list/lazy.h"

#include "analyzer/base/memory.h"
#include "tui/list/tree.h"

struct lazy_source {
    struct list_source base;
    struct lazy_tree *lazy;
    struct error *notice;
    struct found_rows filtered, searched;
    uint32_t goal; /* the row that find_way() leads to */
};

void found_rows_update(struct found_rows *found, const struct lazy_tree *lazy,
                       const struct pattern *pattern, bool needs_weight, struct error *notice)
{
    if (lazy->digest == NULL || strcmp(found->pattern.text, pattern->text) == 0)
        return;
    const struct intern_table *names = &lazy->digest->names;
    const struct matcher matcher = matcher_for(pattern);
    bool *is_wanted = memory_zeroed(names->texts.count + 1, sizeof *is_wanted);
    for (uint32_t name = 1; name <= names->texts.count; name++)
        is_wanted[name] = matcher_finds(matcher, intern_text(names, name));
    row_set_free(&found->set);
    found->set = row_set_find(lazy, is_wanted, needs_weight);
    found->pattern = *pattern;
    if (!digest_check(lazy->digest, notice))
        row_set_free(&found->set);
    free(is_wanted);
}

static const struct row_set *rows_with(struct lazy_source *source, struct found_rows *found,
                                       const struct pattern *pattern)
{
    found_rows_update(found, source->lazy, pattern, source->lazy->omits_weightless, source->notice);
    return &found->set;
}

/* Whether the filter leaves all that is under the item. */
static bool is_within_match(const struct list *list, item_id id)
{
    const struct matcher matcher = matcher_for(&list->filter);
    while (id != 0 && !matcher_accepts(matcher, &list->items[id]))
        id = list->items[id].parent;
    return id != 0;
}

static size_t count_matches(const struct list *list, item_id id, const struct pattern *pattern)
{
    struct lazy_source *source = (struct lazy_source *)list->source;
    const uint32_t row = source->lazy->tree.nodes[id].unread;
    const struct row_set *filtered = rows_with(source, &source->filtered, &list->filter);
    if (pattern == &list->filter)
        return row_set_count(filtered, source->lazy, row);
    const struct row_set *searched = rows_with(source, &source->searched, pattern);
    return list->filter.text[0] == '\0' || is_within_match(list, id)
               ? row_set_count(searched, source->lazy, row)
               : row_set_count_near(searched, filtered, source->lazy, row);
}

/* As the filter and the keys would have left it, had it been read. */
static void inherit(struct list *list, item_id id)
{
    struct item *item = &list->items[id];
    struct item *parent = &list->items[item->parent];
    bool leads_to_match = false;
    if (list->filter.text[0] != '\0') {
        leads_to_match = item->is_unread && count_matches(list, id, &list->filter) > 0;
        item->filtered_out = !leads_to_match && !is_within_match(list, id);
    }
    parent->is_unread = false;
    for (size_t copy = 0; copy < FOLDS_COUNT; copy++) {
        item->below[copy] = parent->below[copy];
        item->unfolded[copy] = item->below[copy] == BELOW_UNFOLDED ||
                               (item->below[copy] == BELOW_MATCHES && leads_to_match);
    }
}

static void add_items(struct list *list, struct lazy_source *source)
{
    const struct call_tree *tree = &source->lazy->tree;
    const item_id first = (item_id)list->item_count;
    const bool has_moved = list->items[0].row != tree->nodes;
    list_grow(list, tree->count);
    for (item_id id = 0; has_moved && id < first; id++) {
        list->items[id].row = &tree->nodes[id];
        list->items[id].values = tree->nodes[id].cost.figures;
    }
    for (item_id id = first; id < tree->count; id++) {
        struct call_node *node = &tree->nodes[id];
        node->is_idle = tree->nodes[node->parent].is_idle;
        list->items[id] = item_of_node(node);
        inherit(list, id);
    }
}

static bool read_children(struct list *list, item_id id)
{
    struct lazy_source *source = (struct lazy_source *)list->source;
    if (!lazy_tree_read(source->lazy, id, source->notice))
        return false;
    add_items(list, source);
    list->items[id].is_unread = false;
    return true;
}

static item_id find_way(struct list *list, const char *name, item_id from)
{
    struct lazy_source *source = (struct lazy_source *)list->source;
    if (from == 0)
        source->goal = lazy_tree_find_heaviest(source->lazy, name);
    return lazy_tree_find_way(source->lazy, source->goal, from);
}

static void release(struct list_source *base)
{
    struct lazy_source *source = (struct lazy_source *)base;
    row_set_free(&source->filtered.set);
    row_set_free(&source->searched.set);
    free(source);
}

void lazy_fill(struct app *app, struct view *view, struct lazy_tree *lazy, enum figure first)
{
    struct lazy_source *source = NULL;
    if (lazy->digest != NULL) {
        source = memory_zeroed(1, sizeof *source);
        *source = (struct lazy_source){
            {read_children, count_matches, find_way, release}, lazy, .notice = &app->notice};
    }
    tree_fill(view, &lazy->tree, app->measure, first, source != NULL ? &source->base : NULL);
}
