#include "analyzer/diff/change.h"
#include "analyzer/diff/gate.h"
#include "analyzer/diff/looks.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    MOST_ROWS = 8,
    LONGEST_TRIAL = 70, /* pairs: seven looks */
};

/* The figures are from the NIST/SEMATECH e-Handbook's table, section 1.3.6.7.2. */
static void quantiles_match_a_published_table(void **state)
{
    (void)state;
    static const struct {
        int freedom;
        double of_5_percent, of_1_percent, of_2_in_1000;
    } table[] = {{1, 12.706, 63.657, 318.313}, {2, 4.303, 9.925, 22.327},
                 {3, 3.182, 5.841, 10.215},    {10, 2.228, 3.169, 4.143},
                 {29, 2.045, 2.756, 3.396},    {100, 1.984, 2.626, 3.174}};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const int freedom = table[i].freedom;
        assert_true(fabs(student_quantile(0.05, freedom) / table[i].of_5_percent - 1) < 5e-4);
        assert_true(fabs(student_quantile(0.01, freedom) / table[i].of_1_percent - 1) < 5e-4);
        assert_true(fabs(student_quantile(0.002, freedom) / table[i].of_2_in_1000 - 1) < 5e-4);
    }
}

static unsigned short seed[3] = {1, 2, 3};

/* 5% of noise in each run, and one run in ten is held up by as much as its own length. */
static int64_t noisy(double time)
{
    const double normal = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
    const double delay = erand48(seed) < 0.1 ? erand48(seed) : 0;
    return llround(time * exp(0.05 * normal) * (1 + delay));
}

/* The machine's speed differs threefold between pairs. */
static void draw_pair(double growth, int64_t *old, int64_t *new)
{
    const double time = 1e8 * (1 + 2 * erand48(seed));
    *old = noisy(time);
    *new = noisy(time * growth);
}

static struct diff_row measured(struct change_rule *rule, const int64_t *old, const int64_t *new)
{
    const size_t runs = rule->diff->old_runs;
    int64_t values[2 * LONGEST_TRIAL];
    memcpy(values, old, runs * sizeof *old);
    memcpy(values + runs, new, runs * sizeof *new);
    struct diff_row row = {0};
    change_measure(rule, values, 0, &row);
    return row;
}

static void intervals_cover_the_truth(void **state)
{
    (void)state;
    enum {
        TRIALS = 2000
    };
    for (size_t runs = 5; runs <= 45; runs *= 3) {
        const struct diff diff = {
            .old_runs = runs, .new_runs = runs, .pairs = runs, .risk = ESTIMATE_RISK};
        struct change_rule rule = change_rule_for(&diff, 1);
        int misses = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            int64_t old[LONGEST_TRIAL];
            int64_t new[LONGEST_TRIAL];
            for (size_t i = 0; i < runs; i++)
                draw_pair(1.25, &old[i], &new[i]);
            const struct diff_row row = measured(&rule, old, new);
            misses += row.low > row.old.median / 4 || row.high < row.old.median / 4;
        }
        assert_in_range(misses, TRIALS * 3 / 100, TRIALS * 7 / 100);
    }
}

/* As compare does: it stops at the first look that is sure. Only the first row grows. */
static enum verdict contest(const char *limit, double growth, size_t count)
{
    struct gate gate;
    struct error error;
    assert_true(gate_parse(limit, NULL, &gate, &error));
    int64_t old[MOST_ROWS][LONGEST_TRIAL];
    int64_t new[MOST_ROWS][LONGEST_TRIAL];
    struct diff_row rows[MOST_ROWS];
    struct diff diff = {rows, count, .risk = RISK_OF_A_LOOK};
    struct change_rule rule = change_rule_for(&diff, count);
    for (size_t pairs = 1; pairs <= LONGEST_TRIAL; pairs++) {
        for (size_t i = 0; i < count; i++)
            draw_pair(i == 0 ? growth : 1, &old[i][pairs - 1], &new[i][pairs - 1]);
        if (!look_is_due(pairs))
            continue;
        diff.old_runs = diff.new_runs = diff.pairs = pairs;
        enum verdict worst = VERDICT_PASS;
        for (size_t i = 0; i < count; i++) {
            rows[i] = measured(&rule, old[i], new[i]);
            const enum verdict verdict = gate_judge(&gate, &diff, &rows[i]);
            worst = verdict > worst ? verdict : worst;
        }
        if (worst != VERDICT_INCONCLUSIVE)
            return worst;
    }
    return VERDICT_INCONCLUSIVE;
}

static int in_1000(enum verdict verdict, const char *limit, double growth, size_t rows)
{
    int count = 0;
    for (int trial = 0; trial < 1000; trial++)
        count += contest(limit, growth, rows) == verdict;
    return count;
}

static void looks_and_rows_raise_no_false_alarms(void **state)
{
    (void)state;
    assert_in_range(in_1000(VERDICT_FAIL, "0%", 1, MOST_ROWS), 0, 25);
    assert_in_range(in_1000(VERDICT_FAIL, "10%", 1.1, 1), 0, 25);
    assert_in_range(in_1000(VERDICT_PASS, "10%", 1.1, 1), 0, 25);
}

static void clear_cases_are_decided(void **state)
{
    (void)state;
    assert_in_range(in_1000(VERDICT_FAIL, "10%", 1.2, 2), 980, 1000);
    assert_in_range(in_1000(VERDICT_PASS, "10%", 1, 2), 980, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_match_a_published_table),
        cmocka_unit_test(intervals_cover_the_truth),
        cmocka_unit_test(looks_and_rows_raise_no_false_alarms),
        cmocka_unit_test(clear_cases_are_decided),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
