/* The rows of one run of scalac, which come in the order of their ends. */
#ifndef ANALYZER_READERS_REPORTS_SCALAC_RUN_H
#define ANALYZER_READERS_REPORTS_SCALAC_RUN_H

#include "analyzer/base/array.h"
#include "analyzer/sink/sink.h"

enum scalac_kind {
    SCALAC_PHASE,
    SCALAC_BACKGROUND,
    SCALAC_COLLECTION,
};

struct scalac_row {
    enum scalac_kind kind;
    int64_t start;
    int64_t end;
    uint32_t name;  /* of the phase, or of a collection's pool */
    uint32_t cause; /* a task's purpose, or a collection's cause */
    int64_t phase_id;
    int64_t tid;
    char *thread_name; /* owned by the row; NULL for a collection */
    struct profile_cost cost;
};

typedef ARRAY(struct scalac_row) scalac_run;

/* Feeds the rows as one process, and leaves none. */
void scalac_run_feed(scalac_run *run, struct sink *sink);

#endif
