/* Medians, spreads, and how large a change chance explains. docs/diff.md states the rule. */
#ifndef ANALYZER_DIFF_STATISTICS_H
#define ANALYZER_DIFF_STATISTICS_H

#include <stddef.h>
#include <stdint.h>

struct spread {
    int64_t median;
    int64_t min;
    int64_t max;
    int64_t iqr; /* the interquartile range: the width of the middle half of the runs */
};

/* Sorts the values, of which there is at least one. */
struct spread spread_of(int64_t *values, size_t count);

/* The largest change of the median that counts as noise; 0 with one run on each side. */
int64_t noise_between(const struct spread *old, size_t old_runs, const struct spread *new,
                      size_t new_runs);

/* The same for a change that has this variance because it is counted from samples. */
int64_t noise_of_sampling(double variance);

#endif
