/* Each span's own sums and peaks, by call path, by name, and by name and detail. A zeroed set is
 * empty. */
#ifndef ANALYZER_SINK_COUNTERS_H
#define ANALYZER_SINK_COUNTERS_H

#include "analyzer/base/map.h"
#include "analyzer/sink/rollup/rollup.h"

struct counter_row {
    uint32_t place;
    uint32_t name;
    enum sink_counter_kind kind;
    int64_t value;
};

struct counter_rows {
    ARRAY(struct counter_row) rows;
    struct map indexes; /* by place, counter and kind; plus one */
};

struct counters {
    struct counter_rows by_path;
    struct counter_rows by_name;
    struct counter_rows by_detail;
};

/* A zeroed place is outside any span. */
void counters_add(struct counters *counters, const struct rollup_place *place, uint32_t name,
                  enum sink_counter_kind kind, int64_t value);

/* Writes the rows and empties the set. */
void counters_finish(struct counters *counters, const struct rollup *rollup, struct store *store);

#endif
