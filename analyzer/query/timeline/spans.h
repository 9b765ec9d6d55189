/* Finds spans by id and by time, in a few look-ups however many there are. */
#ifndef ANALYZER_QUERY_TIMELINE_SPANS_H
#define ANALYZER_QUERY_TIMELINE_SPANS_H

#include "analyzer/base/array.h"
#include "analyzer/db/sequence.h"
#include "analyzer/db/span_table.h"
#include "format/error.h"

#include <sqlite3.h>

/* Times are cut to this either side of 0, so that sums of a few cannot overflow. */
#define TIMELINE_LIMIT (INT64_C(1) << 61)

/* Ids are 0 for none. */
struct timeline_span {
    int64_t id, parent_id, previous_id, last_child_id;
    int64_t track, path_id;
    int64_t name, detail; /* for timeline_name() and timeline_detail() */
    int64_t ts, end;
    int depth;
    enum span_kind kind;
    bool unfinished, inexact;
    bool has_arguments; /* other than its detail */
};

typedef ARRAY(struct timeline_span) timeline_span_list;

/* After a failure every look-up finds nothing, until it is checked. Free `sql` in the end. */
struct timeline_reader {
    struct sequence sql;
    bool holds_lock;
};

/* Whether all look-ups since the last check succeeded. Call it before others change the schema. */
bool timeline_reader_check(struct timeline_reader *reader, struct error *error);

/* Its sequence, with the file locked until the next check. */
struct sequence *timeline_locked(struct timeline_reader *reader);
#define TIMELINE_ROW(reader, ...) SEQUENCE_ROW(timeline_locked(reader), __VA_ARGS__)

int64_t timeline_time(sqlite3_stmt *row, int column);

/* The time in `column` plus the duration in the next. */
int64_t timeline_end_time(sqlite3_stmt *row, int column);

#define TIMELINE_SPAN_COLUMNS \
    "id, parent_id, previous, last_child, track, path, name, detail, ts, dur, shape, arg_set"
struct timeline_span timeline_span_of(sqlite3_stmt *row);

/* False if there is no such span, or it has no time. */
bool timeline_span(struct timeline_reader *reader, int64_t id, struct timeline_span *span);

/* Valid until the next call. "" for none. */
const char *timeline_name(struct timeline_reader *reader, int64_t name);
const char *timeline_detail(struct timeline_reader *reader, int64_t detail);

/* The track's last span to begin at or before `ts`, or 0. It may stop at any that began at most
 * `slack` before `ts`. `next_ts`, if given, gets a time before which no later span begins. */
int64_t timeline_seek(struct timeline_reader *reader, int64_t track, int64_t ts, int64_t slack,
                      int64_t *next_ts);

/* The track's first span whose id is at least `id` and that begins at or after `ts`, or 0. */
int64_t timeline_first_from(struct timeline_reader *reader, int64_t track, int64_t ts, int64_t id);

#endif
