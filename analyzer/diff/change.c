#include "analyzer/diff/change.h"

#include <math.h>
#include <sys/param.h>

struct change_rule change_rule_for(const struct diff *diff, size_t rivals)
{
    return (struct change_rule){
        diff, {.risk = diff->risk}, {.risk = diff->risk / (double)MAX(rivals, 1)}};
}

/* Few runs may agree by luck, though the chance of where samples fall is known. */
static void admit_sampling(struct diff_row *row, double variance)
{
    struct estimate *estimate = &row->estimate;
    const double error = sqrt(variance) / (estimate->of_ratios ? (double)row->old.median : 1);
    if (error > estimate->error) {
        estimate->error = error;
        estimate->freedom = MOST_FREEDOM;
    }
}

static int64_t change_at(const struct diff_row *row, double point)
{
    return estimate_to_change(&row->estimate, point, row->old.median);
}

static int64_t noise_of(struct change_rule *rule, const struct diff_row *row)
{
    const struct diff *diff = rule->diff;
    const int64_t apart = noise_between(&row->old, diff->old_runs, &row->new, diff->new_runs);
    if (diff->pairs == 0)
        return apart;
    const double margin = estimate_margin(&row->estimate, &rule->of_all_rows);
    const int64_t paired = llabs(change_at(row, copysign(margin, row->estimate.centre)));
    /* The rule for independent runs is made for one look, at the usual risk. */
    return diff->risk < ESTIMATE_RISK ? paired : MIN(paired, apart);
}

void change_measure(struct change_rule *rule, int64_t *values, double sampling_variance,
                    struct diff_row *row)
{
    const struct diff *diff = rule->diff;
    int64_t *new_values = values + diff->old_runs;
    row->estimate = estimate_of(values, diff->old_runs, new_values, diff->new_runs, diff->pairs);
    row->old = spread_of(values, diff->old_runs);
    row->new = spread_of(new_values, diff->new_runs);
    admit_sampling(row, sampling_variance);

    const double centre = row->estimate.centre;
    const double margin = estimate_margin(&row->estimate, &rule->of_a_row);
    row->change = diff->pairs > 0 ? change_at(row, centre) : diff_median_change(row);
    row->low = row->high = row->change;
    if (margin > 0) {
        /* What is never negative can lose no more than it had. */
        const int64_t least = row->old.min >= 0 && row->new.min >= 0 ? -row->old.median : INT64_MIN;
        row->low = MIN(row->change, MAX(change_at(row, centre - margin), least));
        row->high = MAX(row->change, change_at(row, centre + margin));
    }
    row->noise = MAX(noise_of(rule, row), noise_of_sampling(sampling_variance));
}
