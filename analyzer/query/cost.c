#include "analyzer/query/cost.h"

int64_t figure_add(int64_t a, int64_t b)
{
    if (a == QUERY_UNKNOWN || b == QUERY_UNKNOWN)
        return a == QUERY_UNKNOWN ? b : a;
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum) || sum == QUERY_UNKNOWN)
        return a > 0 ? INT64_MAX : -INT64_MAX;
    return sum;
}

struct cost cost_unknown(void)
{
    struct cost cost;
    for (int figure = 0; figure < FIGURE_SLOTS; figure++)
        cost.figures[figure] = QUERY_UNKNOWN;
    return cost;
}

int64_t measure_add(const struct measure *measure, int64_t a, int64_t b)
{
    if (measure->combining == COMBINE_SUM || a == QUERY_UNKNOWN || b == QUERY_UNKNOWN)
        return figure_add(a, b);
    return (a > b) == (measure->combining == COMBINE_MAX) ? a : b;
}

void cost_add(struct cost *sum, const struct cost *part)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        sum->figures[figure] =
            measure_add(&measures[figure], sum->figures[figure], part->figures[figure]);
}

struct whole whole_unknown(void)
{
    return (struct whole){cost_unknown(), cost_unknown()};
}

void whole_add(struct whole *whole, const struct cost *root, bool overlaps)
{
    cost_add(overlaps ? &whole->overlapping : &whole->apart, root);
}

struct cost whole_cost(const struct whole *whole)
{
    struct cost cost = whole->apart;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (cost.figures[figure] == QUERY_UNKNOWN)
            cost.figures[figure] = whole->overlapping.figures[figure];
    return cost;
}

int figure_order(int64_t a, int64_t b, bool ascending)
{
    const int order = (a > b) - (a < b);
    return ascending ? order : -order;
}
