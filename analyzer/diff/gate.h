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

/* All but the first are for a row that grew by more than the limit. */
enum verdict {
    VERDICT_PASS,
    VERDICT_SMALL,
    VERDICT_NOISE,
    VERDICT_FAIL,
    VERDICTS,
};

/* `limit` is such as "10%". `floors`, such as "1%,5ms,64K,100", replaces the default; or NULL. */
bool gate_parse(const char *limit, const char *floors, struct gate *gate, struct error *error);

enum verdict gate_judge(const struct gate *gate, const struct diff *diff,
                        const struct diff_row *row);

#define GATE_DEFAULT_FLOORS "1%,1ms"

#endif
