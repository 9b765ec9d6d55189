/* Feeds a recording to the sink an event at a time, for whoever has events to put between them. */
#ifndef ANALYZER_READERS_NATIVE_NATIVE_H
#define ANALYZER_READERS_NATIVE_NATIVE_H

#include "analyzer/readers/format.h"
#include "format/read/reader.h"

struct feed;

/* Feeds what is known of the process. NULL if the file cannot be opened. */
struct feed *native_open(const char *path, const copy_paths *copies, struct sink *sink,
                         struct symbols *symbols, const struct read_progress *progress,
                         struct error *error);

/* The same with a reader, which it takes, or NULL. The path and the progress must last. */
struct feed *native_start(struct trace_reader *reader, const char *path, struct sink *sink,
                          struct symbols *symbols, const struct read_progress *progress);

/* Feeds every event that the reader gives. Of one that is followed, call it after each catching up.
 */
void native_feed_all(struct feed *feed);

const struct trace_process *native_process(const struct feed *feed);
uint32_t native_upid(const struct feed *feed);

/* Holds until the next call. NULL at the end, or when told to stop. */
const struct trace_event *native_next(struct feed *feed);
void native_feed(struct feed *feed, const struct trace_event *event);

/* Of a thread whose start has been fed, until its end is. */
struct sink_track *native_track(const struct feed *feed, uint32_t thread);

/* False if an error stopped it early. */
bool native_close(struct feed *feed, struct error *error);

#endif
