/* Merges whole spans and pairs into the order in which they open: outer ones first. */
#ifndef ANALYZER_INPUT_CHROME_ORDER_H
#define ANALYZER_INPUT_CHROME_ORDER_H

#include "analyzer/input/chrome/trace.h"

/* Starts zeroed but for `trace`. */
struct order {
    struct trace *trace;
    bool started;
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
