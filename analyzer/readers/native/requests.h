/* A trace's requests: its events, and the begins and ends that its windows carry over. */
#ifndef ANALYZER_READERS_NATIVE_REQUESTS_H
#define ANALYZER_READERS_NATIVE_REQUESTS_H

#include "analyzer/sink/async/requests.h"
#include "format/read/reader.h"

struct native_requests {
    const struct trace_reader *reader;
    struct sink *sink;
    struct requests *all;
    ARRAY(struct trace_unpaired) carried; /* those not fed yet, the earliest last */
};

void native_requests_enter(struct native_requests *requests, const struct trace_window *window);

/* `name` is the sink's, for a begin. */
void native_feed_request(struct native_requests *requests, struct sink_track *track,
                         const struct trace_event *event, uint32_t name);
void native_requests_finish(struct native_requests *requests);

#endif
