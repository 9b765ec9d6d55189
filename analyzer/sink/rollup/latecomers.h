/* The slowest of one name's spans whose details came past the limit of rows. They get rows in the
 * end, and the rest count as `(other)`. A zeroed list is empty. */
#ifndef ANALYZER_SINK_ROLLUP_LATECOMERS_H
#define ANALYZER_SINK_ROLLUP_LATECOMERS_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    LATECOMERS_KEPT = 100 /* spec/sql.md states it */
};

struct latecomer {
    int64_t dur;
    void *span; /* whatever the caller needs of it */
};

typedef ARRAY(struct latecomer) latecomers; /* slowest first */

/* Unless the list `may_grow`, a span can only take another's place, or the first. */
bool latecomers_would_keep(const latecomers *list, int64_t dur, bool may_grow);

/* Only one that it would keep. Returns the span that it displaced, or NULL. */
void *latecomers_add(latecomers *list, struct latecomer late, bool may_grow);

#endif
