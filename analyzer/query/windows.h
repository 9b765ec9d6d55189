/* The stretches that a recording knows, where it does not know all. */
#ifndef ANALYZER_QUERY_WINDOWS_H
#define ANALYZER_QUERY_WINDOWS_H

#include "analyzer/base/stretches.h"
#include "format/error.h"

#include <sqlite3.h>

/* The wall clock at a `ts` of the process `p`, by the heartbeat before: it may have been set. */
#define WALL_TIME_AT(moment)                                                                 \
    "(" moment " + coalesce((SELECT wall_time - b.ts FROM heartbeat b WHERE b.upid = p.upid" \
    " AND b.ts <= " moment " ORDER BY b.ts DESC LIMIT 1), p.start_wall_time - p.start_ts))"

struct known_window {
    int64_t upid;
    char *process;     /* its name and pid */
    int64_t wall_time; /* of its start; QUERY_UNKNOWN if not known */
    int64_t dur;
    int64_t unknown_dur; /* just before it */
    char *cause;         /* of that; NULL if there is none */
};

typedef ARRAY(struct known_window) known_windows;

/* By process, the latest to end first, and then by time. Free them whatever the result. */
bool known_windows_load(sqlite3 *db, known_windows *windows, struct error *error);
void known_windows_free(known_windows *windows);

/* From a `ts` in that column and a `dur` in the next. */
struct time_range unknown_range(sqlite3_stmt *row, int column);

/* Where a picture of that time should start: it shows only a little of what was rotated away. */
int64_t picture_start(struct time_range whole, int64_t window_start);

#endif
