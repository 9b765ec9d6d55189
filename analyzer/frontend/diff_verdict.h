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

/* "+12.5%"; "-" for a growth from nothing. */
struct readable readable_growth(const struct diff_row *row);

/* Says on standard error what failed, or that nothing did. False if anything did. */
bool finding_say_verdict(const struct finding *finding);

/* What the gate found, as a phrase to be freed. Stores how many rows failed. */
char *finding_sum_up(const struct finding *finding, size_t *failures);

#endif
