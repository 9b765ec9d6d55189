/* From a row's value in each run to its change, the interval around that, and the noise. */
#ifndef ANALYZER_DIFF_CHANGE_H
#define ANALYZER_DIFF_CHANGE_H

#include "analyzer/diff/diff.h"

struct change_rule {
    const struct diff *diff;
    struct confidence of_a_row;
    struct confidence of_all_rows;
};

/* The diff has its numbers of runs and pairs, and its risk. `rivals` rows could raise an alarm. */
struct change_rule change_rule_for(const struct diff *diff, size_t rivals);

/* `values` are the old runs' and then the new ones'; each side's get sorted. `sampling_variance`
 * is that of the change, if it is counted from samples. */
void change_measure(struct change_rule *rule, int64_t *values, double sampling_variance,
                    struct diff_row *row);

#endif
