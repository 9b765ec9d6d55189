/* Which growth fails a build. */
#ifndef ANALYZER_DIFF_GATE_H
#define ANALYZER_DIFF_GATE_H

#include "analyzer/diff/diff.h"

/* Shares are in millionths, so that a growth of exactly the limit passes. */
struct gate {
    int64_t limit;
    int64_t least_share;           /* of the whole */
    int64_t least[UNIT_BYTES + 1]; /* by enum figure_unit */
};

enum verdict {
    VERDICT_PASS,
    VERDICT_SMALL,        /* it grew by more than the limit, but is below a floor */
    VERDICT_INCONCLUSIVE, /* the runs allow a growth on either side of the limit */
    VERDICT_FAIL,
    VERDICTS,
};

/* `limit` is such as "10%". `floors`, such as "1%,5ms,64K,100", replaces the default; or NULL. */
bool gate_parse(const char *limit, const char *floors, struct gate *gate, struct error *error);

enum verdict gate_judge(const struct gate *gate, const struct diff *diff,
                        const struct diff_row *row);

enum {
    GATE_MANY_RUNS = 1000
};

/* For an inconclusive row: about how many more runs a side would decide it, if its change stays as
 * it is. GATE_MANY_RUNS stands for any more too. */
int64_t gate_more_runs(const struct gate *gate, const struct diff *diff,
                       const struct diff_row *row);

#define GATE_DEFAULT_FLOORS "1%,1ms"

#endif
