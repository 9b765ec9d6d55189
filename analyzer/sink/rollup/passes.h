/* Sums of passes that are alike, for a command that reads passes only by call path or name. Each
 * sum takes the place of its passes in `_work`. A zeroed set is empty. */
#ifndef ANALYZER_SINK_ROLLUP_PASSES_H
#define ANALYZER_SINK_ROLLUP_PASSES_H

#include "analyzer/base/map.h"
#include "analyzer/sink/pauses.h"
#include "format/profile_tree.h"

/* What `_work` has of both a pass and a task. */
struct work_row {
    int64_t id;
    uint32_t upid;
    uint32_t utid;
    uint32_t track;
    uint32_t path;
    uint32_t name;
    uint32_t outer_path; /* of the pass around it; 0 for none */
    int64_t outer_id;
    int64_t detail;
    int64_t ts;
    int64_t dur;
    int64_t shape;
    int64_t serial;
    int64_t recursion;
    int64_t seen_alloc;
    int64_t seen_growth;
    int64_t seen_peak;
    int64_t seen_live;
    struct profile_cost cost;
};

struct pass_sum {
    struct work_row row; /* the ids and the time of the first pass, and the costs of all */
    uint32_t unknown;    /* a bit for each column of `cost` that its passes lack */
    uint32_t earlier;    /* the number of another sum of this track and path, or 0 */
};

struct pass_sums {
    ARRAY(struct pass_sum) all;
    struct map latest;  /* by track and path: a sum's index plus one, which is its number */
    struct map of_task; /* by upid and the serial of a task's pass: a sum's number plus one */
    /* Collections and tasks may come long after their pass, so each leaves a few bytes here. */
    ARRAY(uint8_t) log;
    uint64_t last_ts;
    uint64_t last_serial;
};

enum pass_fate {
    PASS_REFUSED, /* it needs a row of its own */
    PASS_BEGAN_SUM,
    PASS_JOINED_SUM,
};

/* For a pass with a time. */
enum pass_fate pass_sums_add(struct pass_sums *sums, const struct work_row *pass);

void pass_sums_note_task(struct pass_sums *sums, uint32_t upid, int64_t pass_serial);

/* After the last pass and task, and pauses_merge(): gives the sums their time in collections. */
void pass_sums_settle(struct pass_sums *sums, const struct pauses *pauses);

/* Once settled: the id of the sum that has a task's pass, or 0. */
int64_t pass_sums_find(const struct pass_sums *sums, uint32_t upid, int64_t pass_serial);

void pass_sums_free(struct pass_sums *sums);

#endif
