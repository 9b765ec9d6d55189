/* What a part of a trace says besides its events. The facts of parts add up to those of the file.
 */
#ifndef ANALYZER_READERS_CHROME_FACTS_H
#define ANALYZER_READERS_CHROME_FACTS_H

#include "analyzer/base/intern.h"
#include "analyzer/readers/chrome/event.h"
#include "analyzer/sink/sink.h"

enum flaw {
    FLAW_MALFORMED,
    FLAW_INVALID,
    FLAW_UNKNOWN_PHASE,
    FLAW_CUT,
    FLAW_TRAILING,
    FLAW_UNMATCHED_END,
    FLAW_MISNAMED_END,
    FLAW_OVERLAP,
    FLAW_COUNTER_VALUE,
    FLAW_UNBOUND_FLOW,
    FLAW_INVALID_SAMPLE,
    FLAW_UNKNOWN_STACK,
    FLAW_OTHER_EVENT,
    FLAW_SECOND_PROFILE,
    FLAW_UNTIMED_SAMPLE,
    FLAW_JOINED_SAMPLE,
    FLAW_BACKWARDS,
    FLAW_BACKSLASH,
    FLAW_CONTROL_BYTE,
    FLAW_LOOSE_NUMBER,
    FLAW_STRAY_TEXT,
    FLAW_TOO_DEEP,
    FLAW_TOO_LARGE,
    FLAW_LARGE_ARGUMENTS,
    FLAW_METADATA,
    FLAW_METADATA_LIMIT,
    FLAW_ORIGIN,
    FLAW_OTHER_JSON,
    FLAW_CUT_DOCUMENT,
    FLAW_COUNT,
};

struct lifetime {
    int64_t first;
    int64_t last;
};

struct facts {
    struct {
        uint64_t count;
        uint64_t first_offset;
    } flaws[FLAW_COUNT];
    struct intern_table pids;
    ARRAY(struct lifetime) lifetimes; /* by the id of the pid, less one */
    uint32_t latest_pid;
    uint64_t events;
    bool ends_are_in_order; /* each span is written as it ends */
    int64_t origin;         /* `beginningOfTime` in nanoseconds, or 0 */
};

void facts_note(struct facts *facts, enum flaw flaw, uint64_t offset);
void facts_extend_process(struct facts *facts, struct slice pid, struct lifetime lifetime);
void facts_add_flaws(struct facts *sum, const struct facts *part);
void facts_add(struct facts *sum, const struct facts *part);

/* One diagnostic for each kind of flaw. */
void facts_report(const struct facts *facts, struct sink *sink);

void facts_free(struct facts *facts);

#endif
