/* The spans that one request passed through, on whichever threads. */
#ifndef ANALYZER_QUERY_TIMELINE_TRAIL_H
#define ANALYZER_QUERY_TIMELINE_TRAIL_H

#include "analyzer/query/timeline/spans.h"

enum {
    LONGEST_TRAIL = 10000
};

bool timeline_has_trails(struct timeline_reader *reader);

/* Replaces `trail`, in the order of begins, with a request and its linked spans; else with all that
 * `flow` leads from or to. It starts from the span `id` or the nearest around it that has either,
 * and is empty if none does. */
void timeline_trail(struct timeline_reader *reader, int64_t id, timeline_span_list *trail);

#endif
