/* Links the spans in which the events of a flow lie. Those of one time are settled together, so
 * that the order of threads and of the file does not matter. */
#ifndef ANALYZER_READERS_CHROME_FLOWS_H
#define ANALYZER_READERS_CHROME_FLOWS_H

#include "analyzer/readers/chrome/threads.h"

enum {
    FLOW_NO_SLICE = -1
};

/* Starts zeroed but for the first two. */
struct flows {
    struct threads *threads;
    struct facts *facts;
    struct intern_table ids;
    ARRAY(struct flow) by_id;
    int64_t ts; /* of the points and the places */
    ARRAY(struct flow_point) points;
    ARRAY(struct flow_place) places;
};

/* For a span or a mark that is itself a point of a flow. */
void flows_add_bound(struct flows *flows, const struct event *event, int64_t slice);

/* For a flow event of the latest thread, which comes before the spans that start there at its time.
 * `slice` is the innermost that is open or just ends. */
void flows_add(struct flows *flows, const struct event *event, int64_t slice, bool can_wait);

/* A span has begun on the latest thread, as the innermost of `track`. */
void flows_offer(struct flows *flows, const struct event *span, struct sink_track *track);

/* Must come before any event of a later time. */
void flows_settle(struct flows *flows);

void flows_close(struct flows *flows);

#endif
