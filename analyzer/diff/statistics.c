#include "analyzer/diff/statistics.h"

#include "analyzer/query/cost.h"

#include <math.h>
#include <stdlib.h>

enum {
    RARE_ORDERS = 200, /* one order of the runs among this many is taken for no accident */
    DEVIATIONS = 4,    /* wide, since a gate looks at hundreds of functions at once */
};

static int compare_values(const void *left, const void *right)
{
    return figure_order(*(const int64_t *)left, *(const int64_t *)right, true);
}

/* Interpolated between the two nearest values, and rounded down. */
static int64_t quartile(const int64_t *sorted, size_t count, size_t which)
{
    const size_t quarters = (count - 1) * which;
    const int64_t *below = &sorted[quarters / 4];
    if (quarters % 4 == 0)
        return *below;
    return (int64_t)(below[0] + ((__int128)below[1] - below[0]) * (int)(quarters % 4) / 4);
}

struct spread spread_of(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return (struct spread){
        .median = quartile(values, count, 2),
        .min = values[0],
        .max = values[count - 1],
        .iqr = figure_add(quartile(values, count, 3), -quartile(values, count, 1)),
    };
}

/* The ways to interleave the two sides' runs. By chance, each is as likely as any other. */
static bool has_many_orders(size_t old_runs, size_t new_runs)
{
    size_t orders = 1;
    for (size_t i = 1; i <= new_runs && orders < RARE_ORDERS; i++)
        orders = orders * (old_runs + i) / i;
    return orders >= RARE_ORDERS;
}

int64_t noise_of_sampling(double variance)
{
    const double width = DEVIATIONS * sqrt(variance);
    return width < (double)INT64_MAX ? (int64_t)width : INT64_MAX;
}

int64_t noise_between(const struct spread *old, size_t old_runs, const struct spread *new,
                      size_t new_runs)
{
    /* A lone run is taken to vary as the other side's runs do. */
    const double old_iqr = (double)(old_runs > 1 ? old->iqr : new->iqr);
    const double new_iqr = (double)(new_runs > 1 ? new->iqr : old->iqr);
    /* Few runs tell their spread poorly, and need a wider margin. */
    const double factor = fmin(4, 2 + 20 / (double)(old_runs + new_runs));
    const double width =
        factor * (old_iqr / sqrt((double)old_runs) + new_iqr / sqrt((double)new_runs));
    const int64_t noise = width < (double)INT64_MAX ? (int64_t)width : INT64_MAX;
    if (!has_many_orders(old_runs, new_runs))
        return noise;

    /* The shift at which every run of one side passes every run of the other. */
    const struct spread *lower = old->median <= new->median ? old : new;
    const struct spread *upper = lower == old ? new : old;
    const int64_t apart =
        figure_add(figure_add(lower->max, -lower->median), figure_add(upper->median, -upper->min));
    return apart < noise ? apart : noise;
}
