/* A change and how well the runs pin it down. docs/diff.md states the method. */
#ifndef ANALYZER_DIFF_ESTIMATE_H
#define ANALYZER_DIFF_ESTIMATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The chance that an interval misses the true change, on either side. */
#define ESTIMATE_RISK 0.05

enum {
    MOST_FREEDOM = 120, /* more counts as this, which widens an interval by at most 2% */
};

struct estimate {
    double centre;
    double error;   /* the centre's standard error; 0 if the runs agree exactly */
    int freedom;    /* the error's degrees of freedom, from 1 to MOST_FREEDOM */
    bool of_ratios; /* centre and error are logarithms of new / old; else they are new - old */
};

/* Student's t for one risk. Starts zeroed but for the risk. */
struct confidence {
    double risk;
    double known[MOST_FREEDOM + 1];
};

/* The t that chance exceeds, up or down, with this risk. */
double student_quantile(double risk, int freedom);

/* From the first `pairs` runs of each side, in pairs; with 0, from two independent samples. */
struct estimate estimate_of(const int64_t *old, size_t old_runs, const int64_t *new,
                            size_t new_runs, size_t pairs);

/* Half the width of the interval, on the estimate's scale. */
double estimate_margin(const struct estimate *estimate, struct confidence *confidence);

/* A point on the estimate's scale as a change from `old`, and back. */
int64_t estimate_to_change(const struct estimate *estimate, double point, int64_t old);
double estimate_from_change(const struct estimate *estimate, double change, int64_t old);

/* About how many times as many runs would shrink the margin to `distance`; may be infinite. */
double estimate_effort(const struct estimate *estimate, double risk, double distance);

#endif
