#include "analyzer/readers/native/snapshots.h"

#include <string.h>

static void feed_snapshot(struct sink *sink, const struct trace_snapshot *snapshot, uint32_t upid)
{
    static const char *const causes[CAUSE_COUNT] = {
        [CAUSE_PROGRAM] = "program", [CAUSE_CTL] = "ctl",           [CAUSE_SLOW] = "slow",
        [CAUSE_OPEN] = "open",       [CAUSE_RESIDENT] = "resident",
    };
    const int64_t *values = snapshot->values;
    const uint64_t cause = (uint64_t)values[SNAPSHOT_CAUSE];
    const bool is_span = cause == CAUSE_SLOW || cause == CAUSE_OPEN;
    const struct sink_snapshot row = {
        .number = values[SNAPSHOT_NUMBER],
        .ts = values[SNAPSHOT_TIME],
        .wall_time = values[SNAPSHOT_WALL_TIME],
        .dur = is_span ? values[SNAPSHOT_AMOUNT] : -1,
        .resident = cause == CAUSE_RESIDENT ? values[SNAPSHOT_AMOUNT] : -1,
        .threshold = is_span || cause == CAUSE_RESIDENT ? values[SNAPSHOT_LIMIT] : -1,
        .tid = is_span ? values[SNAPSHOT_TID] : -1,
        .request_id = values[SNAPSHOT_REQUEST_ID],
        .is_request = (values[SNAPSHOT_FLAGS] & SNAPSHOT_OF_REQUEST) != 0,
        .is_input = (values[SNAPSHOT_FLAGS] & SNAPSHOT_IS_THIS) != 0,
        .is_early = (values[SNAPSHOT_FLAGS] & SNAPSHOT_IS_EARLY) != 0,
        .file = snapshot->file,
        .cause = cause < CAUSE_COUNT ? causes[cause] : "unknown",
        .name = snapshot->subject[0] != '\0' ? snapshot->subject : NULL,
    };
    sink_snapshot(sink, upid, &row);
}

void native_feed_snapshots(struct sink *sink, const struct trace_process *process, uint32_t upid)
{
    static const char *const reasons[SKIPPED_ERROR] = {
        [SKIPPED_RATE] = "rate",
        [SKIPPED_BUDGET] = "budget",
        [SKIPPED_FAILED] = "failed",
        [SKIPPED_UNWATCHED] = "unwatched",
    };
    for (size_t index = 0; index < process->snapshot_count; index++)
        feed_snapshot(sink, &process->snapshots[index], upid);
    for (enum skipped_value why = 0; why < SKIPPED_ERROR; why++) {
        if (process->skipped[why] > 0)
            sink_skipped_triggers(sink, upid, reasons[why], process->skipped[why],
                                  why == SKIPPED_FAILED
                                      ? strerrordesc_np((int)process->skipped[SKIPPED_ERROR])
                                      : NULL);
    }
}
