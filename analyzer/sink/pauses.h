/* How long collections stopped a thread in any stretch of time. They may come in any order, and
 * overlap. A zeroed set is empty. */
#ifndef ANALYZER_SINK_PAUSES_H
#define ANALYZER_SINK_PAUSES_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct pause {
    uint32_t upid;
    uint32_t utid; /* 0: every thread */
    int64_t start;
    int64_t end;
    int64_t before; /* set by pauses_merge(): what the earlier ones with this `utid` add */
};

struct pauses {
    ARRAY(struct pause) all;
};

/* Call it after the last pause is added, and before pauses_during(). */
void pauses_merge(struct pauses *pauses);

/* -1 if the stretch's process has no pause at all. */
int64_t pauses_during(const struct pauses *pauses, struct pause stretch);

#endif
