#include "analyzer/query/functions/lazy_tree.h"

#include "analyzer/base/memory.h"

#include <sys/param.h>

enum {
    FEW_ROWS = 10000
};

bool lazy_tree_attach(struct lazy_tree *lazy, struct digest *digest, const struct weights *weights,
                      enum digest_part part, struct error *error)
{
    lazy->digest = digest_share(digest);
    lazy->first_borrowed = lazy->capacity = lazy->tree.count;
    lazy->rows = digest_part(digest, weights, part);
    digest_names(digest);
    if (lazy->rows != NULL && lazy->rows->rows == 0)
        sequence_fail(&digest->sql, DAMAGED_DIGEST);
    return digest_check(digest, error);
}

void lazy_tree_show(struct lazy_tree *lazy, const struct measure *source,
                    const struct measure *slots)
{
    lazy->is_signed |= source->is_signed;
    lazy->shown[lazy->shown_count++] =
        (struct shown_figure){FUNCTION_FIGURES + 2 * digest_figure(source),
                              measure_total_slot(slots), measure_self_slot(slots)};
}

static void charge(const struct lazy_tree *lazy, uint32_t row, struct cost *cost)
{
    for (const struct shown_figure *shown = lazy->shown; shown < lazy->shown + lazy->shown_count;
         shown++) {
        int64_t *total = &cost->figures[shown->total];
        int64_t *self = &cost->figures[shown->self];
        *total = figure_add(*total, columns_at(lazy->rows, shown->column, row));
        *self = figure_add(*self, columns_at(lazy->rows, shown->column + 1, row));
    }
}

void lazy_tree_append(struct lazy_tree *lazy, uint32_t parent, uint32_t row)
{
    struct call_tree *tree = &lazy->tree;
    /* Rows that several parents claim would make the tree endless. */
    if (tree->count - lazy->first_borrowed >= lazy->rows->rows) {
        sequence_fail(&lazy->digest->sql, DAMAGED_DIGEST);
        return;
    }
    if (tree->count == lazy->capacity) {
        lazy->capacity *= 2;
        tree->nodes = memory_resize(tree->nodes, lazy->capacity, sizeof *tree->nodes);
    }
    struct call_node *node = &tree->nodes[tree->count++];
    *node = (struct call_node){
        .id = QUERY_UNKNOWN,
        .name = lazy->digest->names.texts.items[lazy_tree_name(lazy, row) - 1].text,
        .cost = cost_unknown(),
        .is_function = true,
        .depth = parent != 0 ? tree->nodes[parent].depth + 1 : 0,
        .parent = parent,
    };
    charge(lazy, row, &node->cost);
    const int64_t *figures = node->cost.figures;
    if (lazy->omits_weightless ? figures[lazy->shown[0].total] > figures[lazy->shown[0].self]
                               : lazy_tree_below(lazy, row, FUNCTION_CHILDREN).end != 0)
        node->unread = row;
}

bool lazy_tree_read(struct lazy_tree *lazy, uint32_t node, struct error *error)
{
    struct call_tree *tree = &lazy->tree;
    if (tree->nodes[node].unread == 0)
        return true;
    const size_t first = tree->count;
    const struct row_range children =
        lazy_tree_below(lazy, tree->nodes[node].unread, FUNCTION_CHILDREN);
    for (uint32_t row = children.first; row < children.end; row++)
        if (lazy_tree_has(lazy, row))
            lazy_tree_append(lazy, node, row);
    if (!digest_check(lazy->digest, error)) {
        tree->count = first;
        return false;
    }
    tree->nodes[node].unread = 0;
    call_tree_sort_last(tree, first, lazy->shown[0].total);
    return true;
}

bool lazy_tree_read_all(struct lazy_tree *lazy, struct error *error)
{
    for (uint32_t node = 1; node < lazy->tree.count; node++)
        if (!lazy_tree_read(lazy, node, error))
            return false;
    return true;
}

/* Or a look at each measure in turn would end with the whole digest in memory. */
static void forget_other_figures(const struct lazy_tree *lazy)
{
    for (size_t column = FUNCTION_FIGURES; column < lazy->rows->count; column += 2) {
        if (column == lazy->shown[0].column || column == lazy->shown[1].column)
            continue;
        columns_forget(lazy->rows, column);
        columns_forget(lazy->rows, column + 1);
    }
}

bool lazy_tree_settle(struct lazy_tree *lazy, struct error *error)
{
    forget_other_figures(lazy);
    call_tree_sort(&lazy->tree, lazy->shown[0].total, false);
    return digest_check(lazy->digest, error) &&
           (lazy->rows->rows > FEW_ROWS || lazy_tree_read_all(lazy, error));
}

void lazy_tree_free(struct lazy_tree *lazy)
{
    if (lazy->digest != NULL)
        lazy->tree.count = lazy->first_borrowed;
    call_tree_free(&lazy->tree);
    digest_close(lazy->digest);
    *lazy = (struct lazy_tree){0};
}

static struct row_range unread_below(const struct lazy_tree *lazy, uint32_t node)
{
    const uint32_t row = lazy->tree.nodes[node].unread;
    return row != 0 ? lazy_tree_below(lazy, row, FUNCTION_DESCENDANTS) : (struct row_range){0, 0};
}

/* Nothing under a node outweighs it, unless the figure is signed; so most nodes need no look. */
uint32_t lazy_tree_find_heaviest(const struct lazy_tree *lazy, const char *wanted)
{
    const uint32_t name =
        lazy->digest != NULL ? intern_find(&lazy->digest->names, wanted, strlen(wanted)) : 0;
    if (name == 0)
        return 0;
    const enum figure slot = lazy->shown[0].total;
    const char *text = intern_text(&lazy->digest->names, name);
    const struct call_node *nodes = lazy->tree.nodes;
    int64_t most = QUERY_UNKNOWN;
    for (size_t node = lazy->first_borrowed; node < lazy->tree.count; node++)
        if (nodes[node].name == text)
            most = MAX(most, nodes[node].cost.figures[slot]);
    uint32_t heaviest = 0;
    for (uint32_t node = 1; node < lazy->tree.count; node++) {
        if (nodes[node].cost.figures[slot] <= most && !lazy->is_signed)
            continue;
        const struct row_range below = unread_below(lazy, node);
        for (uint32_t row = below.first; row < below.end; row++) {
            if (columns_at(lazy->rows, FUNCTION_NAME, row) == name && lazy_tree_has(lazy, row) &&
                lazy_tree_weight(lazy, row) > most) {
                most = lazy_tree_weight(lazy, row);
                heaviest = row;
            }
        }
    }
    return heaviest;
}

uint32_t lazy_tree_find_way(const struct lazy_tree *lazy, uint32_t row, uint32_t from)
{
    for (uint32_t node = from + 1; row != 0 && node < lazy->tree.count; node++) {
        const struct row_range below = unread_below(lazy, node);
        if (row >= below.first && row < below.end)
            return node;
    }
    return 0;
}
