/* The JSON around the events: nothing, an array, or an object that has one as `traceEvents`.
 * Several such documents may follow each other, or be the elements of an array. */
#ifndef ANALYZER_READERS_CHROME_PARSE_ENVELOPE_H
#define ANALYZER_READERS_CHROME_PARSE_ENVELOPE_H

#include "analyzer/readers/chrome/parse/loose.h"
#include "analyzer/readers/sampled/json_profile.h"

enum envelope_status {
    ENVELOPE_GOES_ON,     /* with what it left of the text, and more */
    ENVELOPE_AT_EVENTS,   /* just after their `[` */
    ENVELOPE_AT_LINES,    /* at the first of events that are in no array */
    ENVELOPE_AT_DOCUMENT, /* the one before is over */
};

/* Starts zeroed but for the first two, and must not move. */
struct envelope {
    struct json_profile *profile; /* gets the samples beside the events; may be NULL */
    struct facts *facts;          /* gets the flaws; may be NULL */
    uint64_t offset;              /* in the file, of the text that is fed next */
    uint64_t start;               /* of the document */
    struct loose loose;
    enum envelope_status status;
    bool is_object;
    bool has_events;
    bool is_in_list;    /* of documents */
    bool is_lost;       /* in text that cannot be read */
    bool is_malformed;  /* it has been so, and not for a limit */
    bool awaits_object; /* the next one is known to be no event */
    bool after_events_key;
    bool after_origin_key;
    int64_t origin; /* `beginningOfTime` in nanoseconds, or 0 */
};

/* Returns how many bytes it took. After ENVELOPE_AT_EVENTS, the next text starts with the `]` of
 * the events, unless envelope_abandon() comes first. */
size_t envelope_feed(struct envelope *envelope, struct slice text, bool is_last);

/* For when another document starts among the events. `is_list`: their array holds documents. */
void envelope_abandon(struct envelope *envelope, bool is_list);

void envelope_free(struct envelope *envelope);

/* True if the file looks like a trace. It is read past its head only if that does not tell. */
bool envelope_recognizes(const char *path, struct slice head);

#endif
