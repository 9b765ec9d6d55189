#include "analyzer/diff/estimate.h"

#include "analyzer/base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    TRIMMED_PART = 5, /* a fifth of the values at each end */
    HALVINGS = 48,
    MOST_EFFORT = 100000,
};

/* The chance that |t| is below sqrt(freedom) * tan(angle): Abramowitz and Stegun, 26.7.3 and 4. */
static double student_within(double angle, int freedom)
{
    const bool is_odd = freedom % 2 != 0;
    const double cosine = cos(angle);
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (int power = is_odd; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_quantile(double risk, int freedom)
{
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = (low + high) / 2;
        *(student_within(middle, freedom) < 1 - risk ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(high);
}

struct trimmed {
    double mean;
    double variance; /* of that mean */
    double freedom;
};

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Yuen's: the mean of the middle values, whose variance comes from all, with the outer ones moved
 * in to the middle's edges. Sorts the values. */
static struct trimmed trim(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    const size_t cut = count / TRIMMED_PART;
    const double kept = (double)(count - 2 * cut);
    const double least = values[cut];
    const double most = values[count - 1 - cut];
    if (least >= most)
        return (struct trimmed){least, 0, kept - 1};
    double sum = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += values[i];
    const double centre = (sum + (double)cut * (least + most)) / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(fmin(fmax(values[i], least), most) - centre, 2);
    return (struct trimmed){sum / kept, squares / (kept * (kept - 1)), kept - 1};
}

static struct trimmed difference_of(struct trimmed old, struct trimmed new)
{
    const double mean = new.mean - old.mean;
    const double variance = old.variance + new.variance;
    /* A lone run is taken to vary as each of the other side's does. */
    if (old.freedom < 1 || new.freedom < 1)
        return (struct trimmed){mean, variance * (old.freedom + new.freedom + 2),
                                old.freedom + new.freedom};
    /* Welch's degrees of freedom. */
    const double parts = pow(old.variance, 2) / old.freedom + pow(new.variance, 2) / new.freedom;
    return (struct trimmed){mean, variance, parts > 0 ? variance * variance / parts : 1};
}

static bool are_positive(const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] <= 0)
            return false;
    return true;
}

static int whole_freedom(double freedom)
{
    const double rounding = 1e-9;
    return (int)fmin(fmax(freedom + rounding, 1), MOST_FREEDOM);
}

struct estimate estimate_of(const int64_t *old, size_t old_runs, const int64_t *new,
                            size_t new_runs, size_t pairs)
{
    /* A busy spell stretches both runs of a pair by one factor, which their ratio is free of. */
    const bool of_ratios =
        old_runs + new_runs > 2 && are_positive(old, old_runs) && are_positive(new, new_runs);
    double *values = memory_zeroed(old_runs + new_runs, sizeof *values);
    for (size_t i = 0; i < old_runs + new_runs; i++) {
        const double value = (double)(i < old_runs ? old[i] : new[i - old_runs]);
        values[i] = of_ratios ? log(value) : value;
    }
    for (size_t i = 0; i < pairs; i++)
        values[i] = values[old_runs + i] - values[i];
    const struct trimmed change =
        pairs > 0 ? trim(values, pairs)
                  : difference_of(trim(values, old_runs), trim(values + old_runs, new_runs));
    free(values);
    return (struct estimate){change.mean, sqrt(change.variance), whole_freedom(change.freedom),
                             of_ratios};
}

double estimate_margin(const struct estimate *estimate, struct confidence *confidence)
{
    double *quantile = &confidence->known[estimate->freedom];
    if (*quantile <= 0)
        *quantile = student_quantile(confidence->risk, estimate->freedom);
    return *quantile * estimate->error;
}

int64_t estimate_to_change(const struct estimate *estimate, double point, int64_t old)
{
    const double most = 0x1p62;
    const double change = estimate->of_ratios ? (double)old * expm1(point) : point;
    return llround(fmin(fmax(change, -most), most));
}

double estimate_from_change(const struct estimate *estimate, double change, int64_t old)
{
    return estimate->of_ratios ? log1p(change / (double)old) : change;
}

double estimate_effort(const struct estimate *estimate, double risk, double distance)
{
    /* More runs also shrink t, so the answer is found by steps, from what the least t would need.
     */
    const double step = 1.1;
    const double ratio = estimate->error / distance;
    double effort = fmax(1, pow(student_quantile(risk, MOST_FREEDOM) * ratio, 2));
    while (effort < MOST_EFFORT &&
           student_quantile(risk, whole_freedom((estimate->freedom + 1) * effort - 1)) * ratio >
               sqrt(effort))
        effort *= step;
    return effort;
}
