/* Pairs the begins and ends of requests. They come from any lanes, in any order, and an id may
 * be used again, so they wait in a queue until all earlier ones have come. */
#ifndef WRITER_DRAIN_TRIGGERS_OPEN_REQUESTS_H
#define WRITER_DRAIN_TRIGGERS_OPEN_REQUESTS_H

#include "format/buffer.h"

/* A span or a request that some rule names. */
struct watched {
    int64_t begin;
    uint32_t name;
    int32_t tid;
    uint8_t rules; /* a bit for each; 0: nothing is watched here */
};

struct open_request {
    uint64_t id;
    bool is_span; /* of a fiber, which may also go on in another lane */
    struct watched watched;
};

struct request_event {
    uint64_t stamp;
    uint64_t arrival;
    bool is_end;
    struct open_request request; /* for an end, `begin` is its time */
};

enum {
    REQUEST_WAYS = 8,
    REQUEST_SET_BITS = 12,
    REQUEST_PLACES = REQUEST_WAYS << REQUEST_SET_BITS,
};

/* Large: put it on fresh pages. */
struct open_requests {
    struct buffer queue; /* a heap, with the earliest on top */
    uint64_t arrivals;
    uint64_t forgotten; /* begins and ends that there was no room for */
    bool was_used;
    struct open_request places[REQUEST_PLACES];
};

void open_requests_add(struct open_requests *requests, struct request_event event);

/* Gives the next request that ended before that stamp, and when. False if there is none. */
bool open_requests_next_ended(struct open_requests *requests, uint64_t before,
                              struct open_request *ended, int64_t *end);

#endif
