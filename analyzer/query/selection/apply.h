/* Makes a connection's views show only a selection, by shadowing their tables in a layer.
 * docs/explore/selection.md says what each figure then means. */
#ifndef ANALYZER_QUERY_SELECTION_APPLY_H
#define ANALYZER_QUERY_SELECTION_APPLY_H

#include "analyzer/model/selection.h"

#include <sqlite3.h>

enum selection_reach {
    SELECT_TOTALS, /* `span`, `mark`, `gap`, `flow`, `sample` and `allocation` stay whole */
    SELECT_ROWS,   /* they follow too, which takes a copy of them */
};

struct selection_outcome {
    int64_t since, until; /* the window in the first input's `ts` */
    struct error caveat;  /* what could not follow, or empty; also a row of `diagnostic` */
};

/* Replaces an earlier selection; an empty one shows everything again. The connection should have
 * spans and stacks, and allocations if selection_splits_processes(). It may be read-only, and its
 * progress handler can cancel. A selection that matches nothing is a failure, and a failure changes
 * nothing. */
bool selection_apply(sqlite3 *db, const struct selection *selection, enum selection_reach reach,
                     struct selection_outcome *outcome, struct error *error);

#endif
