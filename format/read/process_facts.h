/* What a recording says of its process and its threads, gathered before any event is read. */
#ifndef FORMAT_READ_PROCESS_FACTS_H
#define FORMAT_READ_PROCESS_FACTS_H

#include "format/read/catalog.h"
#include "format/read/facts/code.h"
#include "format/read/facts/snapshots.h"
#include "format/read/facts/threads.h"
#include "format/read/windows.h"

struct process_facts {
    struct trace_process process;
    int64_t last_stored_time; /* `last_time` without the ring file */
    uint64_t losses[LOSS_CAUSE_COUNT];
    LIST(const char *) arguments;
    LIST(struct trace_label) labels;
    LIST(struct trace_heap) heaps;
    LIST(struct trace_status) statuses;
    LIST(struct notice) notices;
    LIST(struct trace_unpaired) unpaired;
    LIST(struct trace_tuning) tunings;
    struct code_facts code;
    struct snapshot_facts snapshots;
    window_list windows;
    thread_facts_list threads; /* by serial */
};

/* On zeroed facts. Also notes what is missing from the catalog. */
bool process_facts_read(struct process_facts *facts, struct catalog *catalog, struct texts *texts,
                        struct error *error);
/* Takes in the chunks from `first` on, which have their window. */
bool process_facts_add(struct process_facts *facts, struct catalog *catalog, size_t first,
                       struct texts *texts, struct error *error);

/* Once no more are added: notes the losses and the notices. */
void process_facts_note_problems(const struct process_facts *facts, struct catalog *catalog);
void process_facts_release(struct process_facts *facts);

/* From the start of the first pause that ends after `from` to the end of the last that starts by
 * `to`, or that first one. False if there is none. */
bool process_facts_pauses(const struct process_facts *facts, int64_t from, int64_t to,
                          int64_t *start, int64_t *end);

#endif
