/* Something that a snapshot is wanted for. */
#ifndef WRITER_DRAIN_TRIGGERS_INCIDENT_H
#define WRITER_DRAIN_TRIGGERS_INCIDENT_H

#include "format/record.h"

struct incident {
    enum snapshot_cause cause;
    int64_t time;
    int64_t amount; /* a duration up to then, or a size; 0 if it was asked for */
    int64_t limit;
    uint32_t name; /* of the span, or the program's reason; 0: none */
    int32_t tid;   /* 0: none */
    bool is_request;
    uint64_t request_id;
};

typedef void incident_handler(void *context, const struct incident *incident);

#endif
