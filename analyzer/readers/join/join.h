/* Joins a tool's profile to the recording of its process. The profile's reader gives its events in
 * the order of their starts, and the join feeds the recording's events between them. */
#ifndef ANALYZER_READERS_JOIN_JOIN_H
#define ANALYZER_READERS_JOIN_JOIN_H

#include "analyzer/readers/format.h"
#include "analyzer/readers/join/numbered.h"
#include "analyzer/readers/join/strand.h"

struct join_thread;

/* Feeds the sink's current input. NULL if the recording at `path` cannot be opened. */
struct join *join_open(const char *path, const copy_paths *copies,
                       const struct profile_subject *subject, struct sink *sink,
                       struct symbols *symbols, const struct read_progress *progress,
                       struct error *error);

int64_t join_pid(const struct join *join);
uint32_t join_upid(const struct join *join);

/* A time of the subject's clock on the recording's, which all other calls take. */
int64_t join_time(const struct join *join, int64_t time);

/* Says, before any event, that the profile's tids are only numbers. The lives count from `origin`,
 * on the subject's clock, and are changed. */
void join_number_threads(struct join *join, thread_life_list *lives, int64_t origin);

/* Feeds the recording up to `ts`. It comes before each of the calls below. */
void join_advance(struct join *join, int64_t ts);

/* While the recording lacks the thread, a thread is made to stand in for it. */
struct join_thread *join_thread(struct join *join, int64_t id);

/* Returns the track, on which the span is the innermost. The join ends it. */
struct sink_track *join_span(struct join *join, struct join_thread *thread,
                             const struct guest *guest);

/* For an instant. */
struct sink_track *join_track(struct join *join, struct join_thread *thread, int64_t ts);

/* Feeds the rest of the recording. False if an error stopped it early. */
bool join_close(struct join *join, struct error *error);

#endif
