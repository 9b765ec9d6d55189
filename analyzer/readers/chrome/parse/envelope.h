/* The JSON around the array of events: nothing, or an object that has it as `traceEvents`. */
#ifndef ANALYZER_READERS_CHROME_PARSE_ENVELOPE_H
#define ANALYZER_READERS_CHROME_PARSE_ENVELOPE_H

#include "analyzer/readers/chrome/parse/json.h"
#include "analyzer/readers/sampled/json_profile.h"

enum envelope_status {
    ENVELOPE_GOES_ON,
    ENVELOPE_AT_EVENTS, /* just after their `[` */
    ENVELOPE_MALFORMED,
    ENVELOPE_TOO_DEEP,
    ENVELOPE_TOO_LARGE,
};

/* Starts zeroed, and must not move. */
struct envelope {
    struct json_profile *profile; /* gets the samples beside the events; may be NULL */
    uint64_t offset;              /* in the file, of the text that is fed next */
    yajl_handle yajl;
    enum envelope_status status;
    size_t depth;
    size_t bytes_since_value;
    bool is_object;
    bool after_events_key;
    bool after_origin_key;
    int64_t origin; /* `beginningOfTime` in nanoseconds, or 0 */
};

/* Returns how many bytes it took before the status changed. After ENVELOPE_AT_EVENTS, the next
 * text starts with the `]` of the events. */
size_t envelope_feed(struct envelope *envelope, struct slice text);

void envelope_free(struct envelope *envelope);

/* True if the file looks like a trace. It is read past its head only if that does not tell. */
bool envelope_recognizes(const char *path, struct slice head);

#endif
