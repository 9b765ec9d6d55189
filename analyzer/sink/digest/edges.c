#include "analyzer/sink/digest/edges.h"

#include "analyzer/base/memory.h"
#include "analyzer/sink/digest/functions.h"

#include <sys/param.h>

struct edge {
    uint32_t caller, callee;
    uint32_t open_count; /* how often it lies on the walk's way */
    uint32_t counted;
};

struct open_counts {
    uint32_t entries, exits;
};

struct level {
    uint32_t row, next_child, end;
};

struct walk {
    struct columns *tree;
    ARRAY(struct edge) edges; /* the first is for the root and the groups, and is no row */
    struct map edges_by_names;
    struct open_counts *open; /* by name */
    uint32_t *row_edges;
    uint8_t *row_sums; /* bits, as EDGE_COUNTED */
};

static void enter(struct walk *walk, uint32_t row, uint32_t caller)
{
    const uint32_t callee = (uint32_t)columns_at(walk->tree, FUNCTION_NAME, row);
    uint32_t index = (uint32_t)map_get(&walk->edges_by_names, map_pair(caller, callee));
    if (index == 0) {
        index = (uint32_t)walk->edges.count;
        map_add(&walk->edges_by_names, map_pair(caller, callee), index);
        ARRAY_PUSH(&walk->edges, (struct edge){.caller = caller, .callee = callee});
    }
    struct edge *edge = &walk->edges.items[index];
    unsigned sums = 1U << EDGE_SELF;
    if (edge->open_count++ == 0)
        sums |= 1U << EDGE_ONCE;
    if (walk->open[callee].entries++ == 0)
        sums |= 1U << EDGE_FIRST_ENTRY;
    if (caller != callee && walk->open[caller].exits++ == 0)
        sums |= 1U << EDGE_FIRST_EXIT;
    edge->counted |= sums;
    walk->row_edges[row] = index;
    walk->row_sums[row] = (uint8_t)sums;
}

static void leave(struct walk *walk, uint32_t row)
{
    struct edge *edge = &walk->edges.items[walk->row_edges[row]];
    edge->open_count--;
    walk->open[edge->callee].entries--;
    walk->open[edge->caller].exits -= edge->caller != edge->callee;
}

static struct level level_of(struct columns *tree, uint32_t row)
{
    const uint32_t first = row + (uint32_t)columns_at(tree, FUNCTION_TO_CHILDREN, row);
    return (struct level){row, first, first + (uint32_t)columns_at(tree, FUNCTION_CHILDREN, row)};
}

static void find_edges(struct walk *walk)
{
    enum {
        LEVELS_WITHOUT_FUNCTION = 2 /* the root's and a group's */
    };
    ARRAY(struct level) levels = {0};
    ARRAY_PUSH(&levels, level_of(walk->tree, 0));
    ARRAY_PUSH(&walk->edges, (struct edge){0});
    while (levels.count > 0) {
        struct level *level = ARRAY_LAST(&levels);
        if (level->next_child == level->end) {
            if (levels.count-- > LEVELS_WITHOUT_FUNCTION)
                leave(walk, level->row);
            continue;
        }
        const uint32_t row = level->next_child++;
        if (levels.count >= LEVELS_WITHOUT_FUNCTION)
            enter(walk, row, walk->edges.items[walk->row_edges[level->row]].callee);
        ARRAY_PUSH(&levels, level_of(walk->tree, row));
    }
    ARRAY_FREE(&levels);
}

/* Adds a column of the tree to those sums of its rows' edges that are in `wanted`. */
static void add_column(const struct walk *walk, size_t column, unsigned wanted, int64_t *sums)
{
    const size_t rows = walk->tree->rows;
    for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
        const struct column_block block = *columns_block(walk->tree, column, first);
        const size_t end = block.width > 0 || block.base != 0 ? MIN(first + BLOCK_ROWS, rows) : 0;
        for (size_t row = first; row < end; row++) {
            const int64_t value = block_value(&block, row);
            for (unsigned rest = value != 0 ? walk->row_sums[row] & wanted : 0; rest != 0;
                 rest &= rest - 1) {
                int64_t *sum =
                    &sums[(size_t)__builtin_ctz(rest) * walk->edges.count + walk->row_edges[row]];
                *sum = digest_add(*sum, value);
            }
        }
    }
}

struct columns digest_edges(struct columns *tree, size_t name_count)
{
    struct walk walk = {.tree = tree,
                        .open = memory_zeroed(name_count + 1, sizeof *walk.open),
                        .row_edges = memory_zeroed(tree->rows, sizeof *walk.row_edges),
                        .row_sums = memory_zeroed(tree->rows, sizeof *walk.row_sums)};
    find_edges(&walk);
    map_free(&walk.edges_by_names);
    const size_t count = walk.edges.count;
    const size_t figures = (tree->count - FUNCTION_FIGURES) / 2;
    struct columns columns = columns_create(count - 1, EDGE_FIGURES + EDGE_SUMS * figures);
    int64_t *sums = memory_zeroed(EDGE_SUMS * count, sizeof *sums);
    for (size_t index = 1; index < count; index++) {
        sums[EDGE_CALLER * count + index] = walk.edges.items[index].caller;
        sums[EDGE_CALLEE * count + index] = walk.edges.items[index].callee;
        sums[EDGE_COUNTED * count + index] = walk.edges.items[index].counted;
    }
    for (size_t column = 0; column < EDGE_FIGURES; column++)
        columns_put(&columns, column, sums + column * count + 1);
    for (size_t figure = 0; figure < figures; figure++) {
        memset(sums, 0, EDGE_SUMS * count * sizeof *sums);
        add_column(&walk, FUNCTION_FIGURES + 2 * figure, ~(1U << EDGE_SELF), sums);
        add_column(&walk, FUNCTION_FIGURES + 2 * figure + 1, 1U << EDGE_SELF, sums);
        for (size_t sum = 0; sum < EDGE_SUMS; sum++)
            columns_put(&columns, EDGE_FIGURES + EDGE_SUMS * figure + sum, sums + sum * count + 1);
    }
    free(sums);
    free(walk.open);
    free(walk.row_edges);
    free(walk.row_sums);
    ARRAY_FREE(&walk.edges);
    return columns;
}
