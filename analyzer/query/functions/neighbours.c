#include "analyzer/query/functions/neighbours.h"

#include "analyzer/base/memory.h"

struct reading {
    struct columns *edges;
    const struct intern_table *names;
    const struct measure *measures[2]; /* the second may be NULL */
};

typedef ARRAY(struct ranking_row) ranking_rows;

static void add_edge(const struct reading *reading, size_t edge, enum edge_sum total,
                     struct cost *cost)
{
    for (size_t i = 0; i < COUNT_OF(reading->measures) && reading->measures[i] != NULL; i++) {
        const struct measure *measure = reading->measures[i];
        const size_t first = EDGE_FIGURES + EDGE_SUMS * digest_figure(measure);
        int64_t *sum = &cost->figures[measure_total_slot(measure)];
        int64_t *self = &cost->figures[measure_self_slot(measure)];
        *sum = figure_add(*sum, columns_at(reading->edges, first + total, edge));
        *self = figure_add(*self, columns_at(reading->edges, first + EDGE_SELF, edge));
    }
}

/* The edges that have the function in the column `near`. `whole` is its cost if that is the callee.
 */
static struct ranking rank_edges(const struct reading *reading, uint32_t wanted,
                                 enum edge_column near, enum edge_sum total)
{
    ranking_rows rows = {0};
    struct cost whole = cost_unknown();
    for (size_t edge = 0; wanted != 0 && edge < reading->edges->rows; edge++) {
        if (columns_at(reading->edges, near, edge) != wanted)
            continue;
        if (near == EDGE_CALLEE)
            add_edge(reading, edge, EDGE_FIRST_ENTRY, &whole);
        const uint64_t other = (uint64_t)columns_at(
            reading->edges, near == EDGE_CALLEE ? EDGE_CALLER : EDGE_CALLEE, edge);
        if (other - 1 >= reading->names->texts.count ||
            !((uint64_t)columns_at(reading->edges, EDGE_COUNTED, edge) >> total & 1))
            continue;
        const char *name = intern_text(reading->names, (uint32_t)other);
        ARRAY_PUSH(&rows,
                   (struct ranking_row){.name = memory_format("%s", name), .cost = cost_unknown()});
        add_edge(reading, edge, total, &ARRAY_LAST(&rows)->cost);
    }
    return (struct ranking){.rows = rows.items, .count = rows.count, .whole = whole};
}

bool function_neighbours(struct digest *digest, const struct measure *measure, const char *name,
                         enum recursion recursion, struct neighbours *neighbours,
                         struct error *error)
{
    const struct measure *companion = measure_companion(measure);
    struct reading reading = {
        .measures = {measure, measure_is_rolled_up(companion) ? companion : NULL}};
    reading.edges = digest_part(digest, measure->weights, DIGEST_EDGES);
    reading.names = digest_names(digest);
    const uint32_t wanted =
        reading.edges != NULL ? intern_find(reading.names, name, strlen(name)) : 0;
    const bool is_once = recursion == EACH_NEIGHBOUR_ONCE;
    neighbours->callers =
        rank_edges(&reading, wanted, EDGE_CALLEE, is_once ? EDGE_ONCE : EDGE_FIRST_ENTRY);
    neighbours->callees =
        rank_edges(&reading, wanted, EDGE_CALLER, is_once ? EDGE_ONCE : EDGE_FIRST_EXIT);
    return digest_check(digest, error);
}
