#include "analyzer/query/cost.h"

const struct figure_info figure_infos[FIGURE_SLOTS] = {
    [FIGURE_CALLS] = {"calls", "calls", UNIT_COUNT},
    [FIGURE_TOTAL_DUR] = {"total_dur", "total", UNIT_NANOSECONDS},
    [FIGURE_SELF_DUR] = {"self_dur", "self", UNIT_NANOSECONDS},
    [FIGURE_MIN_DUR] = {"min_dur", "min", UNIT_NANOSECONDS},
    [FIGURE_MAX_DUR] = {"max_dur", "max", UNIT_NANOSECONDS},
    [FIGURE_ALLOC_BYTES] = {"alloc_bytes", "alloc", UNIT_BYTES},
    [FIGURE_ALLOC_COUNT] = {"alloc_count", "allocs", UNIT_COUNT},
    [FIGURE_SELF_ALLOC_BYTES] = {"self_alloc_bytes", "self-alloc", UNIT_BYTES},
    [FIGURE_SELF_ALLOC_COUNT] = {"self_alloc_count", "self-allocs", UNIT_COUNT},
    [FIGURE_COUNTER] = {"counter", "counter", UNIT_COUNT},
    [FIGURE_P50_DUR] = {"p50_dur", "p50", UNIT_NANOSECONDS},
    [FIGURE_P95_DUR] = {"p95_dur", "p95", UNIT_NANOSECONDS},
    [FIGURE_P99_DUR] = {"p99_dur", "p99", UNIT_NANOSECONDS},
    [FIGURE_SELF_COUNTER] = {"self_counter", "self", UNIT_COUNT},
};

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

void cost_add(struct cost *sum, const struct cost *part)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        int64_t *have = &sum->figures[figure];
        const int64_t value = part->figures[figure];
        if (figure == FIGURE_MAX_DUR) {
            if (value > *have)
                *have = value;
        } else if (figure == FIGURE_MIN_DUR) {
            if (value != QUERY_UNKNOWN && (*have == QUERY_UNKNOWN || value < *have))
                *have = value;
        } else {
            *have = figure_add(*have, value);
        }
    }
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
