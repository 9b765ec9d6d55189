/* What a comparison found, in words. */
#ifndef ANALYZER_FRONTEND_DIFF_VERDICT_H
#define ANALYZER_FRONTEND_DIFF_VERDICT_H

#include "analyzer/base/text/units.h"
#include "analyzer/diff/gate.h"

/* The comparison on one measure. */
struct finding {
    const char *measure;
    enum row_key by;
    struct diff diff;
    const struct gate *gate; /* NULL for none */
    const char *gate_limit;  /* as the user wrote it */
    size_t limit;            /* of rows; 0 for all */
};

enum verdict finding_verdict(const struct finding *finding, const struct diff_row *row);

/* The row's name, or the end of its path in about `width` columns. To be freed. */
char *finding_label(const struct finding *finding, const struct diff_row *row, size_t width);

/* "+12.5%", or from a thousandfold on "x1,500"; "-" for a growth from nothing. */
struct readable readable_growth(const struct diff_row *row);

/* "+8.1% to +17.0%", or amounts for a growth from nothing. */
struct readable readable_bounds(enum figure_unit unit, const struct diff_row *row);

/* The same, but empty if the row has no interval. */
struct readable readable_interval(const struct diff *diff, const struct diff_row *row);

/* "95% interval" */
struct readable readable_confidence(const struct diff *diff);

/* "about 12 more runs", for an inconclusive row. */
struct readable readable_more_runs(const struct finding *finding, const struct diff_row *row);

/* The worst of the rows' verdicts, where a small row passes. */
enum verdict finding_outcome(const struct finding *finding);

/* Says on standard error what failed or is inconclusive, or that nothing is. */
void finding_say_verdict(const struct finding *finding);

/* What the gate found, as a phrase to be freed. */
char *finding_sum_up(const struct finding *finding);

#endif
