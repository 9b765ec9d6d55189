/* What a trace says of its triggered snapshots, and of the incidents that got none. */
#ifndef FORMAT_READ_FACTS_SNAPSHOTS_H
#define FORMAT_READ_FACTS_SNAPSHOTS_H

#include "format/read/list.h"
#include "format/read/reader.h"
#include "format/read/texts.h"

/* Starts zeroed. */
struct snapshot_facts {
    LIST(struct trace_snapshot) snapshots;
    int64_t skipped[SKIPPED_VALUE_COUNT];
};

/* A RECORD_SNAPSHOT or a RECORD_SKIPPED. Skips one that makes no sense. False for lack of memory.
 */
bool snapshot_facts_take(struct snapshot_facts *facts, struct texts *texts,
                         const struct record *record);
void snapshot_facts_publish(struct snapshot_facts *facts, struct trace_process *process);

#endif
