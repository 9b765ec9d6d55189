#include "analyzer/query/pivot.h"

#include "analyzer/support/intern.h"
#include "analyzer/support/memory.h"

#include <string.h>

/* By node: its name's number, and whether no node above it has that name. */
struct names {
    struct intern_table table;
    uint32_t *ids;
    bool *outermost;
};

static struct names names_of(const struct call_tree *tree)
{
    struct names names = {.ids = memory_zeroed(tree->count, sizeof *names.ids),
                          .outermost = memory_zeroed(tree->count, sizeof *names.outermost)};
    uint32_t *open_counts = memory_zeroed(tree->count + 1, sizeof *open_counts);
    uint32_t previous = 0;
    for (uint32_t node = 0; (node = call_tree_next(tree, node, true)) != 0; previous = node) {
        for (; previous != tree->nodes[node].parent; previous = tree->nodes[previous].parent)
            open_counts[names.ids[previous]]--;
        const char *name = tree->nodes[node].name;
        names.ids[node] = intern(&names.table, name, strlen(name));
        names.outermost[node] = open_counts[names.ids[node]]++ == 0;
    }
    free(open_counts);
    return names;
}

static void names_free(struct names *names)
{
    intern_free(&names->table);
    free(names->ids);
    free(names->outermost);
}

static void add_counter(const struct counter *counter, struct cost *sum, enum figure figure,
                        const struct cost *part)
{
    sum->figures[figure] = counter_add(counter, sum->figures[figure], part->figures[figure]);
}

void pivot_fill_ranking(const struct call_tree *tree, const struct counter *counter,
                        struct ranking *ranking)
{
    struct names names = names_of(tree);
    size_t *rows = memory_zeroed(tree->count + 1, sizeof *rows); /* by name, from 1 */
    for (size_t i = 0; i < ranking->count; i++) {
        const char *name = ranking->rows[i].name;
        rows[intern_find(&names.table, name, strlen(name))] = i + 1;
    }
    for (size_t node = 1; node < tree->count; node++) {
        if (rows[names.ids[node]] == 0)
            continue;
        struct cost *sum = &ranking->rows[rows[names.ids[node]] - 1].cost;
        add_counter(counter, sum, FIGURE_SELF_COUNTER, &tree->nodes[node].cost);
        if (names.outermost[node])
            add_counter(counter, sum, FIGURE_COUNTER, &tree->nodes[node].cost);
    }
    free(rows);
    names_free(&names);
}
