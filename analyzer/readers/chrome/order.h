/* Merges whole spans and pairs into the order in which they open: outer ones first. */
#ifndef ANALYZER_READERS_CHROME_ORDER_H
#define ANALYZER_READERS_CHROME_ORDER_H

#include "analyzer/readers/chrome/trace.h"

/* The pairs that start at one time on one thread. */
struct pair_group {
    byte_array records;
    size_t place;
    ARRAY(const struct event *) lasting; /* those that are not empty, the longest first */
    size_t lasting_taken;
    const struct event *ahead; /* the first of the next group */
};

/* Starts zeroed but for `trace`. */
struct order {
    struct trace *trace;
    bool started;
    struct pair_group pairs;
    const struct event *whole;
    const struct event *pair;
    bool took_whole;
    bool took_pair;
    byte_array twins; /* copies of spans with one start and one length, last first */
    ARRAY(size_t) twin_places;
};

/* The event holds until the next call; NULL after the last. */
const struct event *order_next(struct order *order);
void order_free(struct order *order);

#endif
