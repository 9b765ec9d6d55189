/* An event's arguments, as the sink takes them. */
#ifndef ANALYZER_READERS_CHROME_ARGUMENTS_H
#define ANALYZER_READERS_CHROME_ARGUMENTS_H

#include "analyzer/readers/chrome/event.h"
#include "analyzer/sink/sink.h"

/* Starts zeroed, and is used again for each event. */
struct arguments {
    ARRAY(struct sink_arg) list;
    byte_array text;
};

/* `detail` is the event's, as it is shown. */
void arguments_read(struct arguments *arguments, struct sink *sink, const struct event *event,
                    struct slice detail);
void arguments_free(struct arguments *arguments);

/* False unless the whole text is such a number. */
bool integer_of(struct slice text, int64_t *value);
bool id_of(struct slice text, int64_t *value); /* a pid or a tid, also if written as 42.0 */
bool real_of(struct slice text, double *value);

#endif
