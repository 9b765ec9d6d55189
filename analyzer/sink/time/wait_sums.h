/* The current input's timed waits, by call, stack, process and call path. A zeroed set is empty. */
#ifndef ANALYZER_SINK_TIME_WAIT_SUMS_H
#define ANALYZER_SINK_TIME_WAIT_SUMS_H

#include "analyzer/base/intern.h"
#include "analyzer/sink/sink.h"

struct wait_place {
    uint32_t reason; /* a name, or 0 */
    uint32_t stack;
    uint32_t upid;
    uint32_t path;
};

struct wait_sums {
    struct intern_table places;
    ARRAY(struct wait_sum) sums; /* by a place's id less one */
};

void wait_sums_add(struct wait_sums *waits, struct wait_place place, int64_t dur);

/* At an input's end, while its stacks are known: writes the rows and empties the set. */
void wait_sums_finish(struct wait_sums *waits, struct sink *sink);

#endif
