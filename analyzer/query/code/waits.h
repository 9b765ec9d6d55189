/* Where threads were blocked: the rows of `call_wait`, ranked. */
#ifndef ANALYZER_QUERY_CODE_WAITS_H
#define ANALYZER_QUERY_CODE_WAITS_H

#include "analyzer/query/code/ranking.h"

/* Each text is NULL if it is not known. */
struct call_wait {
    char *reason;
    struct code_location caller;
    char *span_name;
    int64_t dur;
    int64_t count;
    int64_t max_dur;
    bool is_minor; /* for a child, whose own time explains it, or of a thread that had no work */
};

typedef ARRAY(struct call_wait) call_waits;

/* Longest first, and the minor ones last. With `merges_lives`, the spans that stand for threads
 * become their program, or none if there is only one. Free the list whatever the result. */
bool call_waits_load(sqlite3 *db, bool merges_lives, call_waits *waits, struct error *error);
void call_waits_free(call_waits *waits);

#endif
